import pytest

from gmail_ingest.mail.vcard import parse_vcards


def values(text):
    return [{entry.name: entry.parts for entry in card} for card in parse_vcards(text)]


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_folding_escapes_and_quoted_printable(line_end):
    text = (
        "\ufeffBEGIN:VCARD\nN;CHARSET=UTF-8;ENCODING=QUOTED-PRINTABLE:M=C3=BCl=\nler;Jo\nORG:Acme\\, In\n c.;Sales\n"
        "TITLE:Editor, News; Sport\nCATEGORIES:press,vip\nNOTE:one\\ntwo\nPHOTO;ENCODING=b:AAAA\nEND:VCARD\n"
    )
    assert values(text.replace("\n", line_end)) == [
        {
            "N": ["Müller", "Jo"],
            "ORG": ["Acme, Inc.", "Sales"],
            "TITLE": ["Editor, News; Sport"],
            "CATEGORIES": ["press", "vip"],
            "NOTE": ["one\ntwo"],
        }
    ]


@pytest.mark.parametrize("options", ["CELL;PREF", "type=CELL;type=pref", 'TYPE="cell";PREF=1', "TYPE=cell,pref"])
def test_types_of_every_version(options):
    ((phone,),) = parse_vcards(f"BEGIN:VCARD\nitem1.TEL;{options}:555-0142\nEND:VCARD")
    assert (phone.value, phone.types, phone.group) == ("555-0142", {"cell", "pref"}, "item1")


def test_a_damaged_line_or_card_costs_nothing_else():
    text = "BEGIN:VCARD\nFN:Kim\nno colon\nORG;QUOTED-PRINTABLE;CHARSET=none:=FF\nbegin:vcard\nFN:Jo\\"
    assert [card["FN"][0][:2] for card in values(text)] == ["Ki", "Jo"]
