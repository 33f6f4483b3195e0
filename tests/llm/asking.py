"""Short ways to put a call through a gateway whose journal is in the current folder."""

import asyncio
from pathlib import Path

from copydesk.configs.settings import load_settings
from copydesk.llm.call import Call
from copydesk.llm.gateway import Gateway
from copydesk.llm.pool import ModelPool
from copydesk.store.journal import Journal

MESSAGES = [{"role": "system", "content": "The brief."}, {"role": "user", "content": "json please"}]
OPENING = "Every source, whole. " * 400


def with_gateway(work, events=None, **flags):
    async def go():
        emit = (events if events is not None else []).append
        models = ModelPool(load_settings(**flags), emit)
        try:
            return await work(Gateway(models, Journal(Path(), "t"), emit))
        finally:
            await models.aclose()

    return asyncio.run(go())


def call(**fields):
    return Call(**{"role": "writer", "messages": MESSAGES, "temperature": 0.3, "room": 100} | fields)


def ask(events=None, fields=None, **flags):
    return with_gateway(lambda gateway: gateway.ask(call(**fields or {})), events, **flags)


def error(message, **fields):
    return {"error": {"message": message, **fields}}


def first(model, respond):
    """Only the first request is answered so."""
    model.hook = lambda request: len(model.requests) == 1 and respond(request)
