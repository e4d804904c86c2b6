// The program of the image `echo`: it answers with who it is and what it was asked. `?delay=MS` holds the answer.

import { createServer } from 'node:http'
import { hostname } from 'node:os'
import { text } from 'node:stream/consumers'
import { setTimeout as sleep } from 'node:timers/promises'

const { PORT = '8080', POD_NAME: pod = hostname(), NAMESPACE: namespace, APP: app, VERSION: version } = process.env
const KEEP_ALIVE_MS = 120_000
const QUIET_MS = 500

let isDraining = false

const server = createServer({ keepAliveTimeout: KEEP_ALIVE_MS }, async (request, response) => {
  const { method, url, headers, socket } = request
  const body = await text(request).catch(() => '')
  const delay = /[?&]delay=(\d+)/.exec(url)?.[1]
  if (delay) await sleep(Number(delay))
  response.setHeader('content-type', 'application/json')
  if (isDraining) response.setHeader('connection', 'close')
  response.end(
    JSON.stringify({ app, version, pod, namespace, client: socket.remoteAddress, method, url, headers, body }),
  )
})

server.listen(Number(PORT), '0.0.0.0', () => console.log(`listening on ${PORT}`))

// Busy connections are first told to close, so that none is cut just as a request sets out on it.
process.on('SIGTERM', async () => {
  console.log('draining')
  isDraining = true
  await sleep(QUIET_MS)
  server.close()
})
