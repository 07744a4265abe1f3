"""The reasons that every program starts with. A migration reads this too, so it imports no model."""

import unicodedata

from triage.findings.states import State

_REASONS = {
    State.NOT_APPLICABLE: {
        "self-XSS": (
            "The script runs only when people enter it into their own session, so nobody else can be "
            "attacked with it. If you can make it run for another user without their pasting it, "
            "send us the steps and we will look again."
        ),
        "the cited code does not exist": (
            "We could not find the code that your report cites in the version that is in scope. "
            "If we have missed it, send us the commit, the file and the line, and we will look again."
        ),
        "needs a trusted admin": (
            "This takes an action by an administrator or another role that we trust, and that role is meant "
            "to have this power. If someone without the role can bring it about, or it lets the role exceed "
            "its documented limits, show us how and we will look again."
        ),
        "works as designed": (
            "This is how the feature is meant to work, and we found no security boundary that it crosses. "
            "If it breaks a guarantee that we document, point us to that guarantee and we will look again."
        ),
        "could not reproduce": (
            "We followed your report and did not see what it describes. If you can send the exact version, "
            "the configuration and a proof of concept that runs as it is, we will try again."
        ),
        "already prevented by a check": (
            "A check elsewhere on this path stops the attack before it does harm. If you have an input or "
            "a sequence of calls that gets past that check, send it and we will look again."
        ),
        "not reachable by an attacker": (
            "We found no way for input that an attacker controls to reach this code. If you can trace a path "
            "to it from an entry point that is open to them, send it and we will look again."
        ),
        "scanner output with no proof": (
            "This is a tool's warning, with nothing to show that it can be exploited here. If you can "
            "confirm it with a working proof of concept, send that and we will look again."
        ),
        "needs a compromised device": (
            "The attacker must already control the victim's device, account or configuration, and gains "
            "nothing here that this control does not give them. If it works without that access, or crosses "
            "a privilege boundary, show us how and we will look again."
        ),
        "misuse by the caller": (
            "This happens only when the calling code breaks the interface's documented rules, which an "
            "attacker cannot make it do. If a correct caller can be led to the same result, send us that "
            "example and we will look again."
        ),
        "user's own mistake": (
            "The loss follows from the user's own wrong input, and falls on that user alone. If an attacker "
            "can cause it, or it harms other users, show us how and we will look again."
        ),
        "public information": (
            "What you found is meant to be public, and we saw nothing in it that gives access to anything. "
            "If it holds a working credential or someone's private data, tell us which part and we will "
            "look again."
        ),
    },
    State.INFORMATIVE: {
        "missing header with no impact": (
            "A missing header or cookie flag is not a vulnerability by itself, and we found no attack that "
            "this one allows. If you can show one that works because of it, send us the steps and we will "
            "look again."
        ),
        "hardening advice": (
            "This is a sensible suggestion, but we found no attack that works today without it. If you can "
            "show what an attacker gains as things stand, we will look again."
        ),
        "version or error disclosure": (
            "A version number, a path or an error message does not give an attacker access to anything. "
            "If it reveals a secret, or leads to a flaw that you can demonstrate here, send us that and we "
            "will look again."
        ),
        "rate limit with no impact": (
            "We found no harm that comes of repeating this request. If it lets you guess a secret, take over "
            "an account or run up a real cost, show us how and we will look again."
        ),
        "CSRF or clickjacking with no impact": (
            "The action that a victim could be tricked into changes nothing sensitive. If the same trick "
            "works on one that does, send us a proof of concept and we will look again."
        ),
        "crash or leak with no security impact": (
            "This looks like an ordinary bug: we found no way for an attacker to use it to read or corrupt "
            "data, or to deny service to others. If you have an input that does one of these, send it with "
            "the trace and we will look again."
        ),
        "negligible loss or rounding": (
            "The amount at stake is tiny, and we found no way to make it grow beyond what the attack costs. "
            "If you can show with realistic figures that it adds up, we will look again."
        ),
        "gas or code quality": (
            "This would make the code cheaper or clearer, but it puts no funds or data at risk. If it can "
            "make an operation fail or lose value, show us how and we will look again."
        ),
    },
    State.OUT_OF_SCOPE: {
        "asset not in scope": (
            "The system or code that you tested is not among those that {program} covers. If the flaw "
            "affects one that is, show us how and we will look again."
        ),
        "third-party flaw": (
            "The flaw is in a product or service that we do not maintain, so please tell its makers. If it "
            "can be exploited through the way that we use it, show us how and we will look again."
        ),
        "unsupported token": (
            "This needs a token with unusual behaviour, such as a fee on transfer or rebasing, which the "
            "contracts do not claim to support. If it happens with a token that we do support, name that "
            "token and we will look again."
        ),
    },
}
STOCK = [
    {"name": name, "state": state.value, "reply": f"Thank you, {{reporter}}. {reply}"}
    for state, replies in _REASONS.items()
    for name, reply in replies.items()
]


def key_of(name: str) -> str:
    """What two spellings of one name share. The databases differ on the case of letters beyond ASCII."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())
