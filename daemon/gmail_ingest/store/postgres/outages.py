"""Tells a database that is away from one that refuses us."""

import ssl
from collections.abc import Iterator
from contextlib import contextmanager

import asyncpg

from gmail_ingest.base.errors import Misconfigured
from gmail_ingest.store.postgres.connection import Connection

AWAY = (
    OSError,  # includes timeouts
    asyncpg.InterfaceError,
    asyncpg.InternalClientError,
    asyncpg.PostgresConnectionError,
    asyncpg.OperatorInterventionError,
    asyncpg.InsufficientResourcesError,
    asyncpg.ObjectNotInPrerequisiteStateError,  # not accepting connections
    asyncpg.PostgresSystemError,
    asyncpg.TransactionRollbackError,
    asyncpg.InvalidTransactionStateError,  # read-only after a failover
)


@contextmanager
def refusals_to_connect() -> Iterator[None]:
    try:
        yield
    except ssl.SSLCertVerificationError as error:
        raise Misconfigured(
            f"The database's certificate is not trusted ({error.verify_message.rstrip('.')}); "
            "check the host in DATABASE_URL, and name the provider's CA file there as sslrootcert."
        ) from None
    except ValueError:  # Its text might quote the password.
        raise Misconfigured("DATABASE_URL holds an option that is not understood; check it.") from None
    except asyncpg.PostgresError as error:
        if isinstance(error, AWAY) and not isinstance(error, asyncpg.CantChangeRuntimeParamError):
            raise
        raise Misconfigured(f"PostgreSQL refused the connection ({error.args[0]}); check DATABASE_URL.") from None


def is_no_answer(error: BaseException) -> bool:
    return isinstance(error, TimeoutError) and error.errno is None  # The system's own has a number.


def is_open(connection: Connection) -> bool:
    try:
        return not connection.is_closed()
    except asyncpg.InterfaceError:  # The pool takes a lost connection back at once.
        return False
