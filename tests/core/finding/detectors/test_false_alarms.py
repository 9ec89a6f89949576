import pytest

from tests.core.making import built_ins, masker


@pytest.mark.parametrize(
    "text",
    [
        "if token1 == token2:\n    account.password = new_password2\n",
        '{"password": "Wachtwoord", "oldPassword": "Votre ancien mot de passe"}',
        "done: pass=2071 fail=0",
        "imagePullSecret: registry-login\nsecret: shop-db-credentials\n",
        "password: ((db-password))\nAUTH=htpasswd\n",
        "tokenizerId: '9d41c7e02b6f48a3a5c81e7f30d2b964'",
        '"NextContinuationToken": "9d41c7e02b6f48a3a5c81e7f30d2b964"',
        '"AWS::Batch::JobQueue": "9d41c7e02b6f48a3"',
        'CREDENTIALS = "Access-Control-Allow-Credentials"',
        "monkey = '9d41c7e02b6f48a3a5c81e7f30d2b964'",
    ],
)
def test_a_look_alike_stays(text):
    assert masker(*built_ins()).mask(text) == text


@pytest.mark.parametrize("text", ['password = "password2"', "DB_PASSWORD=password2", "pass=1234", "password = hunter2"])
def test_a_weak_password_is_still_found(text):
    assert masker(*built_ins()).mask(text) != text


def test_a_find_that_is_also_a_name_in_code_is_not_followed():
    code = "def open_sesame():\n    pass\n\nopen_sesame()\n"
    seen = masker(*built_ins()).mask(f'password = "open_sesame"\n{code}')
    assert seen.endswith(code) and '"open_sesame"' not in seen


def test_the_same_find_is_followed_in_other_text():
    assert "open_sesame" not in masker(*built_ins()).mask('password = "open_sesame"\nlogin with open_sesame failed')
