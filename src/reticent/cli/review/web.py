"""`reticent review --web`: the review page alone, for holds of any proxy that uses this database."""

from typing import Annotated

from typer import Option

from reticent.cli.options import ProfileFile
from reticent.cli.output import note
from reticent.cli.proxying import (
    AllowedHosts,
    DatabaseUrl,
    Host,
    OwnPolicy,
    PersonName,
    keys_set,
    open_store,
    person_served,
    with_page,
)
from reticent.errors import InputError


def web(
    policy: OwnPolicy = None,
    profile: ProfileFile = None,
    person: PersonName = None,
    port: Annotated[int, Option(min=0, max=65535, help="0 takes any that is free.")] = 8485,
    host: Host = "127.0.0.1",
    allow_host: AllowedHosts = None,
    database: DatabaseUrl = None,
) -> None:
    """Serve the review page. `reticent review --web` does the same."""
    from reticent.review.people import Role, hashed, only_one_with
    from reticent.server.access import Access, OnePerson
    from reticent.server.pages.review.routes import review_app
    from reticent.server.running import http_server, listening, start_log

    store = open_store(database)
    everyone = store.people.all()
    # Someone who is known gets the page even while their policy is broken: it says why.
    known = only_one_with(everyone, policy, profile) if policy and not person else None
    served = known or person_served(store, policy, profile, person)
    if not (served or everyone):
        raise InputError("there is nobody to review for yet: give --policy, as you do to the proxy")
    served = served or (everyone[0] if len(everyone) == 1 else None)
    keys: dict[Role, str] = {role: hashed(key) for role, key in keys_set(host).items()}
    bound, url = listening(host, port)
    only, page = with_page(store, OnePerson(served, keys) if served else None, url)
    if not served:
        note("Everyone in `reticent people list` signs in with their own key. For one person, add --person.")
    start_log()
    note(page)
    http_server(review_app(Access(store, only), [host, *(allow_host or ())])).run(sockets=[bound])
