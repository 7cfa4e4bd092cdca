"""Polls librdkafka through confluent-kafka."""

import signal
import sys
import threading
import time
import uuid

from confluent_kafka import Consumer, Producer, TopicPartition

args = dict(word.split("=", 1) for word in sys.argv[1:])
settings = {"bootstrap.servers": args["bootstrap"], "group.id": args["group"], "auto.offset.reset": "earliest"}
if args["instance"]:
    settings["group.instance.id"] = args["instance"]
if args["session-ms"] != "0":
    settings["session.timeout.ms"] = args["session-ms"]
if args["commits"]:
    settings["enable.auto.commit"] = False
if args["commits"] == "transactional":
    producer = Producer({"bootstrap.servers": args["bootstrap"], "transactional.id": str(uuid.uuid4())})
    producer.init_transactions()

stopping = threading.Event()
signal.signal(signal.SIGTERM, lambda *_: stopping.set())


def handle(record):
    """Works on a record, and reports whether that succeeded."""
    print(record.partition(), record.offset(), flush=True)
    time.sleep(int(args["pause-ms"]) / 1000)
    verb, _, millis = record.value().partition(b" ")
    if millis:
        time.sleep(int(millis) / 1000)
    return verb != b"fail"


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
    if not handle(record):
        consumer.seek(TopicPartition(record.topic(), record.partition(), record.offset()))
    elif args["commits"] == "manual":
        consumer.commit(record, asynchronous=False)
    elif args["commits"] == "transactional":
        producer.begin_transaction()
        producer.produce(args["output"], record.value())
        done = TopicPartition(record.topic(), record.partition(), record.offset() + 1)
        producer.send_offsets_to_transaction([done], consumer.consumer_group_metadata())
        producer.commit_transaction()
consumer.close()
