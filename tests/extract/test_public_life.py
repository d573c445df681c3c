"""People in government, civic groups and local news, and jobs that stand in a name or have ended."""

import pytest

from tests.extract.letters import contacts, letter, newsletter, organization, person, signed

PRIVATE = "Kim Lee <kl77@gmail.com>"


def job_of(lines, sender=PRIVATE):
    contact = signed(f"Kim Lee\n{lines}\n207-555-0142", sender)
    return contact.get("title"), contact.get("organization")


@pytest.mark.parametrize(
    ("domain", "title", "employer"),
    [
        ("harborcounty.gov", "Public Information Officer", "Harbor County Sheriff's Office"),
        ("harborcounty.gov", None, "Harbor County Sheriff's Office"),
        ("hcso.example", "Deputy", "Harbor County Sheriff's Office"),
        ("maine.gov", "Counsel", "Maine Attorney General's Office"),
        ("maine.gov", "Analyst", "State Treasurer's Office"),
        ("maine.gov", "Communications Director", "Maine Secretary of State"),
        ("maine.gov", "Maine Attorney General", None),
        ("maine.gov", "Director", "Governor's Energy Office"),
        ("eastfold.gov", "Policy Advisor", "Mayor's Office of Immigrant Affairs"),
        ("eastfold.gov", "Director", "Eastfold Parks and Recreation"),
        ("eastfold.gov", "Fire Marshal", "Eastfold Fire Department"),
        ("legislature.maine.gov", "Press Secretary", "House Republican Office"),
        ("courts.maine.gov", "Magistrate", "Harbor County Superior Court"),
        ("noaa.gov", "Meteorologist", "National Tide Service"),
        ("fema.dhs.gov", "Planner", "FEMA Region 5"),
        ("co.pg.md.us", "Spokesperson", "Prince George's County Sheriff's Office"),
        ("gmail.com", "Pastor", "Mt. Zion Missionary Baptist Church"),
        ("gmail.com", "Chair", "Eastfold School Board"),
        ("cb.nyc.gov", "District Manager", "Eastfold Community Board 6"),
        ("gmail.com", "Precinct Captain", "Harbor County Democrats"),
        ("gmail.com", "Commander", "American Legion Post 17"),
        ("gmail.com", "Treasurer", "Orr for Sheriff"),
        ("gmail.com", "Parish Priest", "St. Anne's Church"),
        ("gmail.com", "Députée", "Assemblée nationale"),
        ("gmail.com", "Maire", "Commune de Valrive"),
        ("gmx.de", "Stadträtin", "SPD-Fraktion Ostfeld"),
        ("gmail.com", "Alcaldesa", "Municipalidad de Valrío"),
        ("everytide.example", "Press Associate", "Everytide for Boat Safety"),
        ("parent.example", "Assignment Editor", "WZZQ News 8"),
        ("parent.example", "Anchor", "FOX 23"),
        ("parent.example", "Producer", "CNN"),
        ("hp.example", "Stringer", "The Harbor Press"),
    ],
)
def test_a_public_body_keeps_its_whole_name(domain, title, employer):
    assert job_of("\n".join(filter(None, (title, employer))), f"Kim Lee <klee@{domain}>") == (title, employer)


@pytest.mark.parametrize("part", ["Commission District 3", "Select Board", "Yes on Prop 4"])
def test_a_seat_or_a_slogan_does_not_displace_the_town(part):
    assert job_of(f"Clerk\n{part}\nTown of Eastfold", "Kim Lee <klee@efme.gov>") == ("Clerk", "Town of Eastfold")


@pytest.mark.parametrize("office", ["General Counsel's Office", "Chief Executive's Office", "Registrar's Office"])
def test_an_office_within_a_college_is_not_the_employer(office):
    assert job_of(f"Analyst\n{office}\nEastfold College", "Kim Lee <klee@eastfold.edu>") == (
        "Analyst",
        "Eastfold College",
    )


@pytest.mark.parametrize("line", ["Yes on 3", "Bishop, CA", "Social Justice", "Sam Bishop", "Proud Union Dad"])
def test_a_slogan_a_town_or_a_name_is_no_job(line):
    assert signed(f"Kim Lee\n{line}", PRIVATE) == person("Kim Lee")


@pytest.mark.parametrize(
    "line", ["Featured in: CNN | Harbor Gazette", "As seen on CNN, NPR", "Bylines: Tide | Harbor Gazette"]
)
def test_where_a_writer_was_published_is_no_employer(line):
    assert job_of(f"Author\n{line}") == ("Author", None)


@pytest.mark.parametrize(
    ("shown", "email", "name", "title"),
    [
        ("Sheriff Kim Lee", "klee@harbor.gov", "Kim Lee", "Sheriff"),
        ("Captain Kim Lee", "klee@harbor.gov", "Kim Lee", "Captain"),
        ("Police Chief Kim Lee", "klee@harbor.gov", "Kim Lee", "Police Chief"),
        ("Secretary of State Kim Lee", "klee@harbor.gov", "Kim Lee", "Secretary of State"),
        ("Mayor Pro Tem Kim Lee", "klee@harbor.gov", "Kim Lee", "Mayor Pro Tem"),
        ("County Commissioner Kim Lee", "klee@harbor.gov", "Kim Lee", "County Commissioner"),
        ("Senator-elect Kim Lee", "klee@gmail.com", "Kim Lee", "Senator-elect"),
        ("Coach Quist", "nquist@gmail.com", "Quist", "Coach"),
        ("Nora Quist Realtor", "homes4u@gmail.com", "Nora Quist", "Realtor"),
        ("Kim Lee Executive Director", "kim@tide.example", "Kim Lee", "Executive Director"),
        ("Kim Lee Attorney at Law", "klee@tide.example", "Kim Lee", "Attorney at Law"),
    ],
)
def test_a_job_may_run_into_the_display_name(shown, email, name, title):
    assert contacts(letter(sender=f"{shown} <{email}>"))[email] == person(name, title=title)


@pytest.mark.parametrize(
    ("name", "email"), [("Dean Kim Lee", "klee@tide.example"), ("Deacon Kim Lee", "deacon.lee@tide.example")]
)
def test_a_given_name_may_be_a_job(name, email):
    assert contacts(letter(sender=f"{name} <{email}>"))[email] == person(name)


@pytest.mark.parametrize(
    ("title", "office"),
    [("Lt. Governor", "Lt. Governor"), ("Vice Mayor", "Vice Mayor"), ("City Councilor", "Councilmember")],
)
def test_an_office_is_named_for_its_holders_own_rank(title, office):
    found = newsletter(sender=f'"{title} Dana Orr" <news@harbor.gov>')["news@harbor.gov"]
    assert found == person("Dana Orr", title=title, organization=f"Office of {office} Dana Orr")


@pytest.mark.parametrize("lead", ["Tide Watch's", "Trooper", "Det."])
def test_what_leads_to_a_name_in_the_text_is_no_part_of_it(lead):
    assert newsletter(f"Contact {lead} Ana Cruz at ana@tide.example.")["ana@tide.example"]["name"] == "Ana Cruz"


@pytest.mark.parametrize(
    ("shown", "email"),
    [
        ("Santa Fe Reporter", "santafereporter@substack.com"),
        ("Teacher Quist", "quist@teacherquist.example"),
        ("Attorney General Consumer Protection", "consumer@harbor.gov"),
        ("Kim Lee Reporter", "news@tide.example"),
    ],
)
def test_a_publication_keeps_the_job_in_its_name(shown, email):
    assert newsletter(sender=f"{shown} <{email}>")[email] == organization(shown)


@pytest.mark.parametrize(
    ("sender", "name"),
    [
        ("General Kim Lee <kim.lee@harbor.gov>", "Kim Lee"),
        ("Sister Nora Quist <nquist@gmail.com>", "Nora Quist"),
        ("Justice Nora Quist <justice.quist@gmail.com>", "Justice Nora Quist"),
    ],
)
def test_the_address_tells_a_form_of_address_from_a_given_name(sender, name):
    assert signed("", sender) == person(name)


@pytest.mark.parametrize(
    ("lines", "title"),
    [
        ("Sheriff Kim Lee", "Sheriff"),
        ("Professor Kim Lee\nChief Scientist", "Chief Scientist"),
        ("Sergeant Kim Lee\nPublic Information Officer", "Public Information Officer"),
    ],
)
def test_a_job_may_stand_before_the_signed_name(lines, title):
    assert signed(f"Best,\n{lines}\n207-555-0142")["title"] == title


@pytest.mark.parametrize(
    ("lines", "title", "employer"),
    [
        ("Former Editor, Harbor Gazette", "Former Editor", None),
        ("Retired Teacher\nEastfold High School", "Retired Teacher", None),
        ("Ex-Editor at Harbor Gazette", "Ex-Editor", None),
        ("Editor, Harbor Gazette (retired)", None, None),
        ("Editor, Harbor Gazette, 1998-2010", None, None),
        ("Mayor of Eastfold (1998–2010)\nDirector, Tide Foundation", "Director", "Tide Foundation"),
        ("President, Tide Foundation, 2026-2099", "President", "Tide Foundation"),
        ("Director\nTide Foundation (1970-2020)", "Director", "Tide Foundation"),
        ("Freelance Writer\nFormer Editor, Harbor Gazette", "Freelance Writer", None),
        ("Former Editor, Harbor Gazette\nDirector, Tide Foundation", "Director", "Tide Foundation"),
        ("Director, Tide Foundation\nUS Army (Ret.)", "Director", "Tide Foundation"),
        ("Director, Tide Foundation, Colonel (Ret.)", "Director", "Tide Foundation"),
        ("Former Director, Communications, Tide Foundation", "Former Director", None),
        ("Retired Teacher & Owner\nTide Books LLC", "Retired Teacher & Owner", "Tide Books LLC"),
        ("Consultant | ex-Tidecorp", "Consultant", None),
        ("Director, Retired Teachers Association", "Director", "Retired Teachers Association"),
        ("Ex-Offender Program Manager\nTide Foundation", "Ex-Offender Program Manager", "Tide Foundation"),
    ],
)
def test_a_job_that_has_ended_gives_no_employer(lines, title, employer):
    assert job_of(lines) == (title, employer)


def test_an_employer_stays_while_the_address_is_its_own():
    assert job_of("Retired Professor\nEastfold College", "Kim Lee <klee@eastfold.edu>")[1] == "Eastfold College"
