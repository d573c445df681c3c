"""The stated limits, all above what Gmail delivers. Below them, time and memory are linear."""

MAX_MESSAGE_BYTES = 160 * 1024 * 1024  # Gmail holds up to 150 MiB.
MAX_HEADER_BYTES = 2 * 1024 * 1024  # Gmail accepts 500 KB.
MAX_PART_HEADER_BYTES = 16 * 1024 * 1024  # of all parts together
MAX_PARTS = 5000
MAX_NESTING = 100  # MIME containers within each other
MAX_CONTACTS = 1000

# Not a refusal: of a longer body, the beginning and the end are shown and searched for contacts.
MAX_TEXT_CHARACTERS = 2_000_000
# Nor these: longer HTML is parsed in pieces, and all of them are read.
HTML_PIECE_TAGS = 5000
HTML_MANY_TAGS = 25_000  # No real mail has more. Past it, pieces have a tenth of the tags.
HTML_PIECE_CHARACTERS = 150_000
