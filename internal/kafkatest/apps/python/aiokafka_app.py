"""Iterates over an aiokafka consumer, and leaves committing to it."""

import asyncio
import contextlib
import signal
import sys
import time

from aiokafka import AIOKafkaConsumer

args = dict(word.split("=", 1) for word in sys.argv[1:])


async def main():
    asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, asyncio.current_task().cancel)
    async with AIOKafkaConsumer(
        args["topic"],
        bootstrap_servers=args["bootstrap"],
        group_id=args["group"],
        group_instance_id=args["instance"] or None,
        auto_offset_reset="earliest",
    ) as consumer:
        async for record in consumer:
            print(record.partition, record.offset, flush=True)
            await asyncio.sleep(int(args["pause-ms"]) / 1000)
            if record.value and record.value.startswith(b"work "):
                # A blocking call, which also stops the heartbeats and the commits.
                time.sleep(int(record.value.split()[1]) / 1000)


with contextlib.suppress(asyncio.CancelledError):
    asyncio.run(main())
