"""This module holds the note that ends the system prompt of a masked request.

A model that is not told sorts, shortens and compares placeholders, and is silently wrong. The text is the same in every
request, because one changed byte would cost the prompt cache and the signed thinking of every saved conversation.
"""

NOTE = (
    "Privacy masking is on. Secrets and personal data that you see (passwords, tokens, names, e-mail addresses, "
    "phone, card and id numbers, streets, birth dates) are look-alike stand-ins; stand-in dates lie centuries ahead. "
    "Files, commands and the user have the real values, and a stand-in that you copy whole is turned back into its "
    "value. Equal values have equal stand-ins, so you can match, count and group them as usual. But their characters "
    "say nothing about the values. So never sort, shorten, judge or derive anything from one by eye: compute it with a "
    "command, which sees the real values. Have that one command write or print the result, and also print whatever you "
    "need to check it. Do not try to reveal a real value. The user knows all this, so do not mention it."
)
