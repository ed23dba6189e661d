"""The serving peer: FastAPI, orjson, NumPy and ONNX Runtime on uvloop, with no validation.

Its features are only the use after the placement, tiled to the model's width.
"""

import socket
import sys

import numpy as np
import onnxruntime
import orjson
import uvicorn
from fastapi import FastAPI, Request, Response

options = onnxruntime.SessionOptions()
options.intra_op_num_threads = options.inter_op_num_threads = 1
session = onnxruntime.InferenceSession(sys.argv[1], options)
columns = np.arange(session.get_inputs()[0].shape[1])
app = FastAPI()


@app.post("/v1/placements")
async def place(request: Request) -> Response:
    body = orjson.loads(await request.body())
    hosts, task = body["hosts"], body["tasks"][0]
    names = list(hosts[0]["capacity"])
    shape = (len(names), len(hosts))
    capacity, used = (
        np.array([h[key].get(n, 0) for n in names for h in hosts], np.float32).reshape(shape)
        for key in ("capacity", "used")
    )
    used += np.array([[task["request"].get(n, 0)] for n in names], np.float32)
    fits = np.flatnonzero((used <= capacity).all(axis=0))
    host = None
    if len(fits):
        shares = (used / np.maximum(capacity, 1e-9))[:, fits].T
        (scores,) = session.run(None, {"features": shares.take(columns % len(names), axis=1)})
        host = hosts[fits[scores.argmax()]]["id"]
    reply = orjson.dumps({"placements": [{"task": task["id"], "host": host}]})
    return Response(reply, media_type="application/json")


listener = socket.create_server(("127.0.0.1", 0))
listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
print(f"listening on 127.0.0.1:{listener.getsockname()[1]}", file=sys.stderr, flush=True)
config = uvicorn.Config(app, loop="uvloop", http="httptools", access_log=False, log_level="error")
uvicorn.Server(config).run([listener])
