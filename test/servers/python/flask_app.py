"""Half of the work is in the view, and half in its streamed body."""

import encodings.idna  # noqa: F401 - after a change of user, it may be out of Werkzeug's reach
import os
import signal

import flask
import work

import inprof.wsgi

app = flask.Flask(__name__)
app.wsgi_app = inprof.wsgi.Middleware(app.wsgi_app)


def view(name, id):
    def body(first):
        yield first
        yield work.half(name)

    return body(work.half(name))


for name in work.MARKS:
    app.add_url_rule(f"/{name}/<int:id>", name, view, defaults={"name": name})


@app.get("/killed/<float:seconds>")
def killed(seconds):
    os.write(2, f"killed {os.getpid()} {work.burn(seconds)}\n".encode())
    os.kill(os.getpid(), signal.SIGKILL)


@app.get("/snapshot")
def snapshot():
    inprof.snapshot().save("snapshot.inprof")
    return ""


@app.get("/source")
def source():
    return flask.send_file(__file__)
