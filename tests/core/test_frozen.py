from dataclasses import field, replace

from pimask.core.frozen import frozen


@frozen()
class Login:
    user: str
    password: str = field(default="", repr=False)
    seen: int = field(default=0, compare=False)


@frozen()
class Admin(Login):
    pass


@frozen(eq=False, repr=False)
class Opaque:
    password: str


def test_instances_compare_and_hash_by_their_class_and_fields():
    login = Login("ada", "one")
    assert {login, Login("ada", "one", seen=3)} == {login}
    assert login != replace(login, password="two")
    assert login != Admin("ada", "one")
    assert Opaque("one") != Opaque("one")


def test_a_hidden_field_stays_out_of_repr():
    assert repr(Login("ada", "hunter")) == "Login(user='ada', seen=0)"
    assert "hunter" not in repr(Opaque("hunter"))
