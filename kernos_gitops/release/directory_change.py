"""Works out who gained or lost which role, manager or login, and puts that in words."""

from collections.abc import Iterator

from kernos_gitops.config.directory import Directory, Person
from kernos_gitops.core.text import counted, listed
from kernos_gitops.impact.governance import directory_items_for
from kernos_gitops.impact.model import Item
from kernos_gitops.release.evidence import DirectoryChange, PersonEntry, UserChange

_MOST_USERS, _LONGEST_VALUE = 500, 200
_NO_ENTRY = PersonEntry(None, None, None)


def directory_change(old: Directory, new: Directory) -> DirectoryChange | None:
    """Returns the change as a tag records it. ``verify`` recomputes this, so it is frozen.

    Changes of a role or a login come first, since they decide who may approve.
    """
    changes = [
        UserChange(user[:_LONGEST_VALUE], _entry(old.users.get(user)), _entry(new.users.get(user)))
        for user in sorted(old.users.keys() | new.users.keys())
        if old.users.get(user) != new.users.get(user)
    ]
    changes.sort(key=lambda each: _standing(each.before) == _standing(each.after))
    return DirectoryChange(tuple(changes[:_MOST_USERS]), len(changes[_MOST_USERS:])) if changes else None


def is_about_directory(item: Item, old: Directory, new: Directory) -> bool:
    """Whether the item's details only say how the directory changed."""
    if item.kind != "governance" or old == new:
        return False
    return any(each.details == item.details for each in directory_items_for({item.review: []}, old, new))


def spelt_out(change: DirectoryChange) -> list[str]:
    """Returns a sentence for each user."""
    rest = [f"{counted(change.omitted, 'more user')} changed; `git diff` shows them"]
    return [*map(_sentence, change.users), *(rest if change.omitted else ())]


def _entry(person: Person | None) -> PersonEntry | None:
    if person is None:
        return None
    role, manager, login = (v and v[:_LONGEST_VALUE] for v in (person.role, person.manager, person.github))
    return PersonEntry(role, manager, login)


def _standing(entry: PersonEntry | None) -> object:
    return entry and (entry.role, entry.login)


def _sentence(change: UserChange) -> str:
    before, after = change.before or _NO_ENTRY, change.after or _NO_ENTRY
    who = f"{change.user} ({after.login})" if after.login and after.login == before.login else change.user
    deeds = ["was added"] if change.before is None else ["was removed"] if change.after is None else []
    deeds += _gains_and_losses(before, after)
    if after.role and after.role == before.role and after.login != before.login:
        deeds.append(f"kept the role {after.role}")  # The role has passed to another account.
    return f"{who} {listed(deeds) or 'changed'}"


def _gains_and_losses(before: PersonEntry, after: PersonEntry) -> Iterator[str]:
    for key in "role", "manager", "login":
        old, new = getattr(before, key), getattr(after, key)
        if old and old != new:
            yield f"lost the {key} {old}"
        if new and old != new:
            yield f"gained the {key} {new}"
