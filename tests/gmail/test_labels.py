import pytest

from gmail_labels.errors import NeedsOperator
from gmail_labels.labels import Label, resolve_label

LABELS = [
    Label("INBOX", "INBOX", True),
    Label("Label_1", "Press/In person", False),
    Label("Label_2", "Députés", False),
    Label("Label_3", "Label_1", False),
    Label("Label_4", "Q&A list", False),
    Label("Label_5", "Q&A/list", False),
    Label("Label_6", "C++", False),
]


@pytest.mark.parametrize(
    ("wanted", "label_id"),
    [
        ("Label_1", "Label_1"),
        ("label_2", "Label_2"),
        (" press/IN PERSON ", "Label_1"),
        ("Press%2FIn+person", "Label_1"),
        ("https://mail.google.com/mail/u/0/#label/Press%2FIn+person", "Label_1"),
        ("label:press-in-person", "Label_1"),
        ("DE\u0301PUTE\u0301S", "Label_2"),
        ("q&a list", "Label_4"),
        ("c++", "Label_6"),
        ("Inbox", "INBOX"),
    ],
)
def test_spellings(wanted, label_id):
    assert resolve_label(wanted, LABELS).id == label_id


@pytest.mark.parametrize(("wanted", "listed"), [("Prses", '"Press/In person" (Label_1)'), ("q-a-list", "(Label_5)")])
def test_unknown_and_ambiguous_names_list_the_choices(wanted, listed):
    with pytest.raises(NeedsOperator) as caught:
        resolve_label(wanted, LABELS)
    assert caught.value.code == "label_missing"
    assert wanted in str(caught.value) and listed in str(caught.value)
