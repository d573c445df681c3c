"""The API's import routes, and the export's file names."""

from tests.web.serving import add_user

LIST = b"Email,Outlet,Company\nkim@acme.example,Daily,Acme\nnobody,,\n"


async def test_a_file_is_previewed_imported_and_undone(client):
    unclear = await client.post("/api/contacts/import", content=LIST)
    assert (unclear.status_code, "map=Outlet=organization" in unclear.json()["error"]["message"]) == (422, True)
    options = {"map": "Outlet=organization", "tag": "press"}
    preview = (await client.post("/api/contacts/import", content=LIST, params=options | {"dryRun": "true"})).json()
    assert (preview["added"], preview["leftOut"], preview["changeId"], preview["problems"][0]["line"]) == (
        1,
        1,
        None,
        3,
    )
    assert (await client.get("/api/contacts")).json()["items"] == []
    editor = await add_user(client, "eve", "editor")
    done = await client.post("/api/contacts/import", files={"file": ("a.csv", LIST)}, params=options, headers=editor)
    (kim,) = (await client.get("/api/contacts")).json()["items"]
    assert (kim["organization"], kim["tags"]) == ("Daily", ["press"])
    (past,) = (await client.get("/api/contacts/imports")).json()["items"]
    assert (past["id"], past["author"]) == (done.json()["changeId"], "eve")
    assert (await client.post(f"/api/changes/{past['id']}/undo")).json()["undoneBy"] == "admin"
    assert (await client.get("/api/contacts")).json()["items"] == []


async def test_a_download_is_named_for_what_it_is(client):
    async def name_of(format_name):
        answer = await client.get("/api/contacts/export", params={"format": format_name})
        return answer.headers["content-disposition"].rpartition(".")[2], answer.content[:2]

    assert [await name_of("google"), await name_of("xlsx")] == [('csv"', b"Fi"), ('xlsx"', b"PK")]
    await client.post("/api/contacts/import", content="".join(f"p{number}@a.example\n" for number in range(3001)))
    assert await name_of("google") == ('zip"', b"PK")
