"""A Gmail stand-in on loopback, for the demo, the tests and the benchmarks. The real client talks to it over HTTP."""

from gmail_labels.standin.faults import Fault
from gmail_labels.standin.mailbox import StandInMailbox
from gmail_labels.standin.standin import Call, StandIn

__all__ = ["Call", "Fault", "StandIn", "StandInMailbox"]
