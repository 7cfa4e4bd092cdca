// Handles each message with kafkajs, and leaves committing to it.
const { setTimeout: sleep } = require('node:timers/promises')
const { Kafka } = require('kafkajs')

const args = Object.fromEntries(process.argv.slice(2).map(word => word.split(/=(.*)/s, 2)))
// kafkajs logs to the console, and stdout is for records.
console.log = console.info = console.error

async function main() {
  const consumer = new Kafka({ brokers: args.bootstrap.split(',') }).consumer({ groupId: args.group })
  process.once('SIGTERM', () => consumer.disconnect())
  await consumer.connect()
  await consumer.subscribe({ topics: [args.topic], fromBeginning: true })
  await consumer.run({
    eachMessage: async ({ partition, message }) => {
      process.stdout.write(`${partition} ${message.offset}\n`)
      await sleep(Number(args['pause-ms']))
    },
  })
}

main()
