"""Mail servers for one test, on free loopback ports, in the folder given as the argument.

It prints the ports as JSON, and ends with its standard input. The test steers it through the file
`script`, which holds one of:

    mail|rcpt|data CODE TEXT   answer that SMTP step so
    mail|rcpt|data stall|drop  hang, or close the connection; at `data`, after keeping the mail
    file                       file each mail in Sent, as hosted mail does
    rewrite [strip]            the same under a new Message-ID, and without X- headers
    file stall                 file it, and never answer
    imap N                     on the relay, pass on the client's Nth write and no answer to it
    hang up                    on the relay, close one connection
    withhold UID NO|OK         on the relay, give no body for that message, and end a FETCH of it so
    expired                    refuse to refresh a token

Whatever hangs writes the file `stalled`. Accepted mail lands in `accepted/`.
"""

import asyncio
import base64
import grp
import hashlib
import http.server
import json
import logging
import os
import pathlib
import pwd
import re
import socket
import ssl
import subprocess
import sys
import threading
import time
import urllib.parse

from aiosmtpd.smtp import SMTP, AuthResult

PASSWORD, TOKEN = "open-sesame", "good-token"
HERE = pathlib.Path(sys.argv[1])

DOVECOT = """
base_dir = {here}/run
state_dir = {here}/state
log_path = {here}/log
listen = 127.0.0.1
protocols = imap
default_login_user = {user}
default_internal_user = {user}
default_internal_group = {group}
first_valid_uid = 1
ssl_cert = <{here}/server.pem
ssl_key = <{here}/server.key
disable_plaintext_auth = no
auth_mechanisms = plain xoauth2
auth_failure_delay = 0
mail_location = maildir:{here}/mail
mail_fsync = never
namespace inbox {{
  inbox = yes
  mailbox All {{
    special_use = \\All
  }}
}}
passdb {{
  driver = static
  mechanisms = xoauth2
  args = password={token} nodelay=y
}}
passdb {{
  driver = static
  mechanisms = plain
  args = password={password} nodelay=y
}}
userdb {{
  driver = static
  args = uid={user} gid={group} home={here}/mail
}}
service anvil {{
  chroot =
  unix_listener anvil-auth-penalty {{
    mode = 0
  }}
}}
service imap-login {{
  chroot =
  inet_listener imap {{
    port = {imap}
  }}
  inet_listener imaps {{
    port = {imaps}
  }}
}}
"""


def script():
    file = HERE / "script"
    return file.read_text() if file.exists() else ""


async def stall():
    (HERE / "stalled").touch()
    await asyncio.Event().wait()


def make_certificates():
    key = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2"
    for command in [
        f"{key} -subj /CN=TestCA -keyout ca.key -out ca.pem",
        f"{key} -subj /CN=localhost -keyout server.key -out server.pem -CA ca.pem -CAkey ca.key"
        " -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE",
    ]:
        subprocess.run(["openssl", *command.split()], cwd=HERE, check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(HERE / "server.pem", HERE / "server.key")
    return context


def start_dovecot():
    """Dovecot cannot be asked for any free port, so it is tried again if one was taken meanwhile."""
    user = pwd.getpwnam("nobody") if os.getuid() == 0 else pwd.getpwuid(os.getuid())
    for folder in ["", "cur", "new", "tmp", ".Sent", ".Sent/cur", ".Sent/new", ".Sent/tmp"]:
        (HERE / "mail" / folder).mkdir()
        os.chown(HERE / "mail" / folder, user.pw_uid, user.pw_gid)
    for _ in range(5):
        with socket.create_server(("127.0.0.1", 0)) as one:
            with socket.create_server(("127.0.0.1", 0)) as other:
                ports = {"imap": one.getsockname()[1], "imaps": other.getsockname()[1]}
        names = {"user": user.pw_name, "group": grp.getgrgid(user.pw_gid).gr_name}
        settings = DOVECOT.format(here=HERE, password=PASSWORD, token=TOKEN, **names, **ports)
        (HERE / "dovecot.conf").write_text(settings)
        dovecot = subprocess.Popen(["/usr/sbin/dovecot", "-F", "-c", HERE / "dovecot.conf"])
        while dovecot.poll() is None:
            if (HERE / "run/master.pid").exists():
                return dovecot, ports
            time.sleep(0.02)
    sys.exit("Dovecot did not start")


class Handler:
    async def scripted(self, step, server):
        name, _, action = script().partition(" ")
        if name != step:
            return None
        if action == "drop":
            server.transport.abort()
        if action in ("stall", "drop"):
            await stall()
        return action

    async def handle_MAIL(self, server, session, envelope, address, options):
        envelope.mail_from = address
        return await self.scripted("mail", server) or "250 OK"

    async def handle_RCPT(self, server, session, envelope, address, options):
        envelope.rcpt_tos.append(address)
        return await self.scripted("rcpt", server) or "250 OK"

    async def handle_DATA(self, server, session, envelope):
        mail, words, name = envelope.original_content, script().split(), str(time.time_ns())
        if not re.match(r"data \d", script()):
            (HERE / "partial").write_bytes(f"Envelope: {' '.join(envelope.rcpt_tos)}\r\n".encode() + mail)
            (HERE / "partial").rename(HERE / "accepted" / name)
        if "rewrite" in words:
            mail = re.sub(rb"(?m)^Message-ID:.*\r", b"Message-ID: <rewritten@provider.example>\r", mail)
        if "strip" in words:
            mail = re.sub(rb"(?m)^X-.*\n( .*\n)*", b"", mail)
        if "rewrite" in words or "file" in words:
            (HERE / "partial").write_bytes(mail)
            (HERE / "partial").rename(HERE / "mail/.Sent/new" / name)
            if "stall" in words:
                await stall()
        return await self.scripted("data", server) or "250 OK"

    async def auth_XOAUTH2(self, server, arguments):
        is_good = f"auth=Bearer {TOKEN}\x01" in base64.b64decode(arguments[1]).decode()
        if not is_good:
            await server.challenge_auth('{"status": "400"}')
        return AuthResult(success=is_good, handled=False)


def smtp(**options):
    def check(server, session, envelope, mechanism, login):
        return AuthResult(success=login.password.decode() == PASSWORD, handled=False)

    return lambda: SMTP(Handler(), hostname="localhost", authenticator=check, auth_required=True, **options)


async def relay(port, client_in, client_out):
    server_in, server_out = await asyncio.open_connection("127.0.0.1", port)

    async def answer():
        while data := await server_in.read(1 << 16):
            client_out.write(data)
        client_out.close()

    async def hang_up():
        while script() != "hang up" or (HERE / "stalled").exists():
            await asyncio.sleep(0.05)
        client_out.close()
        (HERE / "stalled").touch()

    hanging_up = asyncio.create_task(hang_up())
    answering, writes = asyncio.create_task(answer()), 0
    while data := await client_in.read(1 << 16):
        writes += 1
        if script().startswith("withhold") and not data.endswith(b"\n"):
            data += await client_in.readline()
        words, fetch = script().split(), re.match(rb"(\S+) UID FETCH ([\d,]+) \(UID BODY.PEEK\[\]\)", data)
        if words[:1] == ["withhold"] and fetch:
            others = [uid for uid in fetch[2].split(b",") if uid != words[1].encode()]
            if not others:
                client_out.write(fetch[1] + f" {words[2]} The message could not be converted\r\n".encode())
                continue
            data = data.replace(b" " + fetch[2] + b" ", b" " + b",".join(others) + b" ")
        server_out.write(data)
        if script() == f"imap {writes}":
            answering.cancel()
            await asyncio.sleep(0.1)
            (HERE / "stalled").touch()
            await client_in.read()
    hanging_up.cancel()
    server_out.close()


class Provider(http.server.BaseHTTPRequestHandler):
    """Its first token is one that the mail servers refuse, so only a refresh gets in."""

    challenge = None

    def do_GET(self):
        query = dict(urllib.parse.parse_qsl(urllib.parse.urlparse(self.path).query))
        Provider.challenge = query["code_challenge"]
        self.send_response(302)
        self.send_header("Location", f"{query['redirect_uri']}?code=granted&state={query['state']}")
        self.end_headers()

    def do_POST(self):
        form = dict(urllib.parse.parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        digest = hashlib.sha256(form.get("code_verifier", "").encode()).digest()
        is_proven = base64.urlsafe_b64encode(digest).decode().rstrip("=") == Provider.challenge
        token = {"token_type": "Bearer", "expires_in": 3600}
        if self.path == "/device":
            page = f"http://127.0.0.1:{self.server.server_port}/enter"
            body = {"device_code": "d", "user_code": "ABCD", "verification_uri": page, "expires_in": 60}
        elif form.get("device_code") == "d" or form.get("code") == "granted" and is_proven:
            body = {**token, "access_token": "stale-token", "refresh_token": "refresh-token"}
        elif form.get("refresh_token") == "refresh-token" and script() != "expired":
            body = {**token, "access_token": TOKEN, "expires_in": 1}
        else:
            body = {"error": "invalid_grant"}
        self.send_response(400 if "error" in body else 200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *_):
        pass


async def serve(ports, context):
    loop = asyncio.get_running_loop()
    servers = {
        "smtp": await loop.create_server(smtp(tls_context=context, auth_require_tls=False), "127.0.0.1"),
        "smtps": await loop.create_server(smtp(auth_require_tls=False), "127.0.0.1", ssl=context),
        "relay": await asyncio.start_server(lambda *ends: relay(ports["imap"], *ends), "127.0.0.1"),
    }
    provider = http.server.HTTPServer(("127.0.0.1", 0), Provider)
    threading.Thread(target=provider.serve_forever, daemon=True).start()
    ports.update({name: one.sockets[0].getsockname()[1] for name, one in servers.items()})
    print(json.dumps({**ports, "oauth": provider.server_port}), flush=True)
    await loop.run_in_executor(None, sys.stdin.read)


logging.disable()
HERE.chmod(0o755)
(HERE / "accepted").mkdir()
tls = make_certificates()
dovecot, imap_ports = start_dovecot()
try:
    asyncio.run(serve(imap_ports, tls))
finally:
    dovecot.terminate()
    dovecot.wait()
