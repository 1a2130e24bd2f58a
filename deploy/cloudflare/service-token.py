#!/usr/bin/env python3
"""Creates a Cloudflare Access service token, and binds it to a caller's name in the gateway on this host.

It asks for a Cloudflare API token with the permission "Access: Service Tokens Write", or reads one from stdin.
It prints the two headers that the application must send, this once.
"""

import argparse
import getpass
import json
import re
import subprocess
import sys
import urllib.error
import urllib.parse
import urllib.request


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", help="the token's name at Cloudflare, and the caller's name here")
    parser.add_argument("--account", required=True, help="your Cloudflare account's id")
    parser.add_argument("--project", help="the caller's project (default: its name)")
    parser.add_argument("--duration", default="8760h", help="how long the token lasts (default: %(default)s)")
    parser.add_argument("--dir", help="the gateway's state directory, as for capctl")
    parser.add_argument("--api", default="https://api.cloudflare.com/client/v4", help="default: %(default)s")
    arguments = parser.parse_args()
    if not re.fullmatch("[0-9a-f]{32}", arguments.account):
        parser.error("--account: expected 32 hexadecimal digits")
    api = urllib.parse.urlsplit(arguments.api)
    if api.scheme != "https" and api.hostname != "127.0.0.1":
        parser.error("--api: the API token travels only over https, or to 127.0.0.1")
    return arguments


def read_api_token() -> str:
    token = (getpass.getpass("Cloudflare API token: ") if sys.stdin.isatty() else sys.stdin.read()).strip()
    if not re.fullmatch("[!-~]+", token):
        sys.exit("service-token: expected a Cloudflare API token, alone, on stdin")
    return token


def capctl(arguments: argparse.Namespace, *words: str) -> bool:
    state = [f"--dir={arguments.dir}"] if arguments.dir else []
    try:
        return subprocess.call(["capctl", *state, "callers", *words], stdout=subprocess.DEVNULL) == 0
    except OSError as error:
        sys.exit(f"service-token: cannot run capctl: {error}")


def complaint(error: urllib.error.HTTPError) -> str:
    try:
        return f"{error.code}, {[problem['message'] for problem in json.load(error)['errors']]}"
    except (ValueError, KeyError, TypeError):
        return str(error.code)


def create(arguments: argparse.Namespace, api_token: str) -> tuple[str, str]:
    """Gives the client id and its secret."""
    url = f"{arguments.api.rstrip('/')}/accounts/{arguments.account}/access/service_tokens"
    body = json.dumps({"name": arguments.name, "duration": arguments.duration}).encode()
    request = urllib.request.Request(url, body, {"Content-Type": "application/json"})
    request.add_unredirected_header("Authorization", f"Bearer {api_token}")
    try:
        with urllib.request.urlopen(request, timeout=30) as response:
            result = json.load(response)["result"]
        return result["client_id"], result["client_secret"]
    except urllib.error.HTTPError as error:
        sys.exit(f"service-token: Cloudflare refused: {complaint(error)}")
    except (OSError, ValueError, KeyError, TypeError) as error:
        sys.exit(f"service-token: no token came back ({error!r}); look in Cloudflare's dashboard before you try again")


def main() -> None:
    arguments = parse_arguments()
    if not capctl(arguments, "list"):
        sys.exit("service-token: the gateway cannot be reached, so no token was created")
    client_id, secret = create(arguments, read_api_token())
    # Before anything else can fail: Cloudflare never shows the secret again.
    print(f"CF-Access-Client-Id: {client_id}\nCF-Access-Client-Secret: {secret}", flush=True)
    project = [f"--project={arguments.project}"] if arguments.project else []
    if not capctl(arguments, "bind", *project, "--", client_id, arguments.name):
        sys.exit(f"service-token: the token exists but is not bound; run `capctl callers bind {client_id} NAME`")
    print("Bound. Now add the token to a Service Auth policy of the Access application.", file=sys.stderr)


if __name__ == "__main__":
    main()
