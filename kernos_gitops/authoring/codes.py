"""This module lists the codes of findings. Users keep them in comments and dashboards, so none is renamed."""

CODES = {
    "invalid": "A policy, corpus, directory or settings file cannot be read, or there is no policy.",
    "unread-file": "A file looks meant for the gate, which does not use it.",
    "unknown-field": "A field is neither documented nor carried by a recorded case.",
    "type-mismatch": "An operator is given types for which it always gives one answer.",
    "constant-condition": "A string, number or list stands where a test is due.",
    "unknown-autonomy": "A string is none of the four autonomies.",
    "autonomy-order": "Autonomies are compared by the alphabet.",
    "call-argument": "A call is not given exactly one string.",
    "literal-wildcard": "A pattern is matched letter by letter.",
    "misspelt-value": "A string is one slip away from a recorded one.",
    "deceptive-character": "A string holds a character that is invisible, or looks like another.",
    "never-matches": "A rule is proved to match no case.",
    "shadowed": "A rule is proved never to decide, because others take precedence.",
    "unknown-approver": "The directory has nobody who could approve.",
    "unknown-manager": "A user's manager is not in the directory.",
    "reporting-cycle": "A reporting line leads back to where it starts.",
    "kernel-refuses": "Kernos 0.1.0 would refuse this text, or may not cope with its size.",
    "unknown-currency": "A currency is not in ISO 4217.",
    "odd-rows": "Recorded cases do not have the documented shape.",
    "too-many": "A file has more findings than are listed.",
}
