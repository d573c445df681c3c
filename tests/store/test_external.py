"""DATABASE_URL as people paste it, and poolers."""

import asyncio
import os
import shutil
import socket
import ssl
import subprocess
from contextlib import contextmanager, suppress

import pytest

from gmail_ingest.base.errors import Misconfigured
from gmail_ingest.settings.database_url import parse_database_url
from gmail_ingest.settings.loading import load_settings
from gmail_ingest.store.postgres.database import open_database
from gmail_ingest.store.postgres.embedded import PORT, USER
from gmail_ingest.store.postgres.external import connect_arguments
from tests.support.certificates import self_signed
from tests.support.letters import letter
from tests.support.waiting import wait_for

PGBOUNCER = shutil.which("pgbouncer", path=f"{os.environ['PATH']}:/usr/sbin")
PLAIN = "postgresql://me:p%40ss@db.example:5432/contacts"


@pytest.mark.parametrize(
    "options",
    [
        "sslmode=prefer&channel_binding=prefer&connect_timeout=15",
        "keepalives=1&keepalives_idle=30&gssencmode=disable&application_name=mine&target_session_attrs=read-write",
        "schema=public&pgbouncer=true&connection_limit=1&pool_timeout=20&supa=base-pooler.x&",
        "options=-c%20work_mem%3D8MB&sslrootcert=",
    ],
)
def test_options_that_hosted_services_print(program, database_url, options):
    assert program.contacts(DATABASE_URL=f"{database_url}&{options}") == {}


@pytest.mark.parametrize(
    "printed",
    [
        f"psql '{PLAIN}?sslmode=require&channel_binding=disable'",
        f"jdbc:{PLAIN}?ssl=true",
        PLAIN.replace("postgresql", "postgresql+asyncpg") + "?ssl=require",
        PLAIN.replace("postgresql", "postgres") + "?sslmode=no-verify",
    ],
)
def test_forms_for_other_drivers_keep_their_encryption(printed):
    assert parse_database_url(printed).dsn == f"{PLAIN}?sslmode=require"


@pytest.mark.parametrize("options", ["sslrootcert=system", "sslmode=verify-full"])
def test_the_public_authorities_are_trusted_only_with_the_name_checked(options):
    given = parse_database_url(connect_arguments(f"{PLAIN}?{options}")["dsn"]).options
    assert given["sslmode"] == "verify-full" and os.access(given["sslrootcert"], os.R_OK)


@pytest.mark.parametrize("password", ["hun@ter2", "hun@ter2/x", "12/hunter2", "hun@ter2?a=b", "hun@ter2#", "[ter2]"])
def test_a_password_that_is_not_encoded_is_refused_before_any_lookup(password):
    with pytest.raises(Misconfigured, match="%-encoded") as raised:
        load_settings({"DATABASE_URL": f"postgresql://me:{password}@db.example/contacts"})
    assert "ter2" not in str(raised.value)


@pytest.mark.parametrize(
    ("option", "cause"),
    [
        ("colour=green", '"colour"'),
        ("max_connections=5", '"max_connections"'),
        ("work_mem=lots", '"work_mem"'),
        ("sslmode=always", "not understood"),
        ("connect_timeout=10s", "connect_timeout"),
        ("channel_binding=require", "cannot enforce channel_binding, so replace that option with sslmode=verify-full"),
        ("gssencmode=require", "cannot enforce gssencmode"),
        ("require_auth=scram-sha-256", "cannot enforce require_auth"),
        ("sslrootcert=none.pem", "Cannot read none.pem"),
    ],
)
def test_an_option_that_cannot_work_gets_one_sentence(program, database_url, option, cause):
    (said,) = program.run("contacts", "export", status=2, DATABASE_URL=f"{database_url}&{option}").stderr.splitlines()
    assert cause in said and "DATABASE_URL" in said


async def test_a_certificate_that_is_not_trusted_is_named(tmp_path):
    (context := ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)).load_cert_chain(self_signed(tmp_path))

    async def agree_to_tls(reader, writer):
        await reader.readexactly(8)
        writer.write(b"S")
        with suppress(OSError):
            await writer.start_tls(context)

    async with await asyncio.start_server(agree_to_tls, "127.0.0.1", 0) as server:
        url = f"postgresql://me@127.0.0.1:{server.sockets[0].getsockname()[1]}/contacts?sslrootcert=system"
        with pytest.raises(Misconfigured, match=r"not trusted \(self.signed certificate\).*sslrootcert"):
            async with open_database(load_settings({"DATABASE_URL": url}), create=False) as database:
                await database.ensure_ready()


@contextmanager
def pooler(postgres, database_url, folder, settings):
    name = database_url.partition("@/")[2].partition("?")[0]
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    (folder / "pgbouncer.ini").write_text(
        f"[databases]\ncontacts = host=/proc/self/cwd port={PORT} dbname={name} user={USER}\n[pgbouncer]\n"
        f"listen_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\nauth_type = any\n{settings}\n"
    )
    account = ["-u", postgres.server.folder.owner()] if os.geteuid() == 0 else []
    with (
        (log := folder / "pgbouncer.log").open("w") as output,
        subprocess.Popen(
            [PGBOUNCER, *account, folder / "pgbouncer.ini"], cwd=postgres.server.folder, stderr=output
        ) as running,
    ):
        try:
            wait_for(lambda: "process up" in log.read_text(), 10)
            yield f"postgresql://{USER}@127.0.0.1:{port}/contacts"
        finally:
            running.terminate()


@pytest.mark.skipif(not PGBOUNCER, reason="pgbouncer is not installed")
@pytest.mark.parametrize("mode", ["transaction", "transaction\nserver_round_robin = 1\nmin_pool_size = 2", "statement"])
async def test_a_pooler_that_hands_sessions_round_is_refused(
    gmail, program, postgres, database_url, sql, tmp_path, mode
):
    with pooler(postgres, database_url, tmp_path, f"pool_mode = {mode}") as url:
        for arguments in (["run", "--once"], ["run"], ["contacts", "export"]):
            assert "transaction mode" in program.run(*arguments, status=2, DATABASE_URL=url).stderr
        assert gmail.calls == []
        assert "transaction mode" in program.run("doctor", status=1, DATABASE_URL=url).stdout
        assert not await sql.fetchval("SELECT count(*) FROM pg_locks WHERE locktype = 'advisory'")


@pytest.mark.skipif(not PGBOUNCER, reason="pgbouncer is not installed")
def test_a_pooler_in_session_mode_works(gmail, program, postgres, database_url, tmp_path):
    with pooler(postgres, database_url, tmp_path, "pool_mode = session") as url:
        for sender in ("kim@acme.example", "bo@acme.example"):
            gmail.mailbox.add(letter(sender), [gmail.rep])
            program.run("run", "--once", DATABASE_URL=url)
        assert len(program.contacts(DATABASE_URL=url)) == 2
