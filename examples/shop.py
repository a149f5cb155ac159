"""A small shop that serves three routes for two tenants, and profiles itself.

    python examples/shop.py [OUTPUT]

With an OUTPUT such as shop.pb.gz, it also saves the profile for `go tool pprof`.
"""

import difflib
import hashlib
import json
import random
import sys
import zlib
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

import inprof

WORDS = ["red", "steel", "kettle", "garden", "lamp", "oak", "table", "wool", "blanket", "mug"]


class Catalog:
    def __init__(self, size: int) -> None:
        pick = random.Random(1)
        self.prices = {
            " ".join(pick.sample(WORDS, 3)): Decimal(pick.randrange(100, 9999)) / 100
            for _ in range(size)
        }

    def search(self, query: str) -> list[str]:
        return difflib.get_close_matches(query, self.prices, n=5)

    def total(self) -> Decimal:
        tax, cent = Decimal("1.19"), Decimal("0.01")
        return sum(((price * tax).quantize(cent) for price in self.prices.values()), Decimal(0))


def search(catalog: Catalog) -> object:
    return catalog.search("steal kettel")


def cart(catalog: Catalog) -> object:
    return [str(catalog.total()) for _ in range(20)]


def login(_catalog: Catalog) -> object:
    return hashlib.pbkdf2_hmac("sha256", b"password", b"salt", 8000).hex()  # without the GIL


ROUTES = {"/search": search, "/cart": cart, "/login": login}
TENANTS = {"small": Catalog(100), "large": Catalog(600)}


def serve(request: tuple[str, str]) -> bytes:
    route, tenant = request
    with inprof.tag(route=route, tenant=tenant):
        return zlib.compress(json.dumps(ROUTES[route](TENANTS[tenant])).encode())


def main() -> None:
    requests = [(route, tenant) for route in ROUTES for tenant in TENANTS] * 80
    output = sys.argv[1] if len(sys.argv) > 1 else None
    with inprof.run(output, rate=1000) as profile, ThreadPoolExecutor(4) as pool:
        list(pool.map(serve, requests))
    print(profile.report())
    print(profile.report(by="route"))


if __name__ == "__main__":
    main()
