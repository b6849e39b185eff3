"""`workup serve`."""

import sys
from contextlib import suppress
from typing import Annotated

from cyclopts import Parameter

from workup.cli.saved import Differs, Model, Trust


def serve(
    model: Model,
    /,
    *,
    port: int = 8000,
    host: str = "127.0.0.1",
    token: Annotated[str | None, Parameter(env_var="WORKUP_TOKEN")] = None,
    name: tuple[str, ...] = (),
    differs: Differs = (),
    trust: Trust = (),
) -> None:
    """Put a saved model behind a page and a JSON API.

    Args:
        port: Default: 8000. 0 takes a free one.
        host: The address to listen on. Default: 127.0.0.1, this machine only. Others need a token.
        token: A secret for every request to carry. Prefer the variable: other users cannot see it.
        name: A further host name that leads to the server, such as a proxy's. It needs a token.
    """
    from workup.api.predictor import load
    from workup.serve import Access, create_app, listen, run

    access = Access(host, token, name)
    predictor = load(model, trust)
    app = create_app(predictor, access, differs=differs)
    listener, address = listen(host, port)
    cautions = [predictor.card.notice]
    if token:
        cautions.append("A browser will ask for the token as the password, with any user name.")
    if not access.is_local:
        cautions.append("Plain HTTP can be read on its way: use an HTTPS proxy for real patients.")
    with listener, suppress(KeyboardInterrupt):
        print(f"Open {address} in a browser. Ctrl-C stops the server.", flush=True)
        for caution in filter(None, cautions):
            print(caution, file=sys.stderr)
        run(app, listener)
