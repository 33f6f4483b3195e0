"""Calls to models. Roles use `gateway.Gateway`, and everything else here serves it."""
