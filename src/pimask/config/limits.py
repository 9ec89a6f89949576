"""How large a config may be."""

MAX_BYTES = 16 * 1024 * 1024
MAX_DEPTH = 32
MAX_RULES = 10_000
MAX_PROTECTER_CHARACTERS = 8192
MAX_PROBLEMS = 100  # for each file: one mistake repeated in 10,000 rules is still one mistake
