"""Polls librdkafka through confluent-kafka, and leaves committing to it."""

import signal
import sys
import threading
import time

from confluent_kafka import Consumer

args = dict(word.split("=", 1) for word in sys.argv[1:])
settings = {"bootstrap.servers": args["bootstrap"], "group.id": args["group"], "auto.offset.reset": "earliest"}
if args["instance"]:
    settings["group.instance.id"] = args["instance"]

stopping = threading.Event()
signal.signal(signal.SIGTERM, lambda *_: stopping.set())

consumer = Consumer(settings)
consumer.subscribe([args["topic"]])
while not stopping.is_set():
    record = consumer.poll(1)
    if record is None:
        continue
    if record.error():
        print(record.error(), file=sys.stderr)
        if record.error().fatal():
            sys.exit(1)
        continue
    print(record.partition(), record.offset(), flush=True)
    time.sleep(int(args["pause-ms"]) / 1000)
consumer.close()
