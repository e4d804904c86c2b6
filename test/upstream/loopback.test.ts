import { connect } from 'node:net'
import { text } from 'node:stream/consumers'
import { expect, onTestFinished, test } from 'vitest'
import { DEFAULT_LIMITS } from '../../adapters/node/limits.ts'
import { OutsideClient } from '../../adapters/node/outside.ts'
import { Fields } from '../../ingress/http/fields.ts'
import { edge, routeOf } from '../streams/objects.ts'
import { send } from '../support/client.ts'
import { service } from '../support/manifests.ts'
import { echoBackend, freePort, tcpBackend } from '../support/servers.ts'
import { startDataPlane } from './plane.ts'

const PROHIBITED = expect.stringContaining('destination_ip_prohibited')

test.each([
  [false, { address: undefined, name: undefined, stream: 'hello', wasReached: true }],
  [true, { address: PROHIBITED, name: PROHIBITED, stream: 'ECONNRESET', wasReached: false }],
])('backends on loopback, by address and by name, when refusing it is %s', async (refuseLoopback, expected) => {
  const [web, raw] = [await echoBackend(), await tcpBackend((socket) => socket.end('hello'))]
  const [http, tcp] = [await freePort(), await freePort()]
  const spec = { type: 'ExternalName', externalName: 'localhost', ports: [{ port: 80, targetPort: web.port }] }
  const objects = [
    edge({ http: { port: http, protocol: 'HTTP' }, tcp: { port: tcp, protocol: 'TCP' } }),
    { apiVersion: 'v1', kind: 'Service', metadata: { name: 'name' }, spec },
    ...service('address', web.port),
    ...service('raw', raw.port),
    ...['address', 'name'].map((name) => routeOf('HTTPRoute', name, name, { hostnames: [name] })),
    routeOf('TCPRoute', 'raw', 'raw'),
  ]
  await startDataPlane(objects, { refuseLoopback })
  const errorFor = async (host) => (await send(http, { host })).headers['proxy-status']
  expect({
    address: await errorFor('address'),
    name: await errorFor('name'),
    stream: await text(connect(tcp, '127.0.0.1')).catch(({ code }) => code),
    wasReached: web.accepted + raw.accepted > 0,
  }).toEqual(expected)
})

test.each(['127.0.0.1', 'localhost', '[::ffff:127.0.0.1]', '2130706433'])(
  'in a cluster, an authoriser or a key URL at %s is not called',
  async (host) => {
    const server = await echoBackend()
    const client = new OutsideClient({ destinations: { refuseLoopback: true }, limits: DEFAULT_LIMITS })
    onTestFinished(() => client.close())
    await expect(client.get(`http://${host}:${server.port}/`, new Fields(), 10_000)).rejects.toThrow('loopback')
    expect(server.accepted).toBe(0)
  },
)
