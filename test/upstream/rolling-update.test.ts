import { createServer } from 'node:http'
import { createServer as createHttp2Server } from 'node:http2'
import { expect, test } from 'vitest'
import { withPorts } from '../streams/objects.ts'
import { httpRoute, service, to } from '../support/manifests.ts'
import { listen } from '../support/servers.ts'
import { startDataPlane } from './plane.ts'

const CLIENTS = 8
const REPLACEMENTS = 4

/** `stop` is what a well-behaved server does on SIGTERM: it takes nothing new, and finishes what it has. */
async function startPod(appProtocol) {
  const server = (appProtocol === 'h2c' ? createHttp2Server : createServer)((request, response) => {
    request.resume().on('end', () => setTimeout(() => response.end(), Math.random() * 4))
  })
  const { port } = await listen(server)
  const stop = () => {
    server.prependListener(
      'request',
      (_, response) => appProtocol === 'http' && response.setHeader('Connection', 'close'),
    )
    server.close()
  }
  return { port, stop }
}

// An HTTP/1.1 POST is missing from `after`: if it meets a closing connection, nothing shows that it was not acted on.
test.each([
  ['http', 'POST', 'before'],
  ['http', 'GET', 'after'],
  ['h2c', 'POST', 'before'],
  ['h2c', 'POST', 'after'],
])('no %s %s is lost when endpoints leave the table %s they stop', async (appProtocol, method, when) => {
  const pods = [await startPod(appProtocol), await startPod(appProtocol)]
  const objects = () => [
    ...withPorts(service('app', ...pods.map(({ port }) => port)), { appProtocol }),
    httpRoute('app', { rules: [{ backendRefs: [to('app')] }] }),
  ]
  const plane = await startDataPlane(objects())
  const outcomes = []
  let isRolling = true
  const clients = Array.from({ length: CLIENTS }, async () => {
    while (isRolling) {
      const { status, headers } = await plane.send({ method, body: method === 'POST' ? 'order' : undefined })
      outcomes.push(headers['proxy-status'] ?? status)
    }
  })
  const someTraffic = () =>
    expect.poll(() => outcomes.length, { interval: 5 }).toBeGreaterThan(outcomes.length + 3 * CLIENTS)

  for (let count = 0; count < REPLACEMENTS; count++) {
    pods.push(await startPod(appProtocol))
    plane.update(objects())
    await someTraffic()
    const old = pods.shift()
    if (when === 'before') plane.update(objects())
    else old.stop()
    await someTraffic()
    if (when === 'before') old.stop()
    else plane.update(objects())
  }
  isRolling = false
  await Promise.all(clients)
  expect(outcomes.filter((outcome) => outcome !== 200)).toEqual([])
})
