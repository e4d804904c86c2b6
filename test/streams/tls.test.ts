import { once } from 'node:events'
import { text } from 'node:stream/consumers'
import { connect, createServer } from 'node:tls'
import { expect, test } from 'vitest'
import { authority, caConfigMap, tlsSecret } from '../support/certificates.ts'
import { grpcBackend, grpcClient } from '../support/grpc.ts'
import { service } from '../support/manifests.ts'
import { startRouter } from '../support/router.ts'
import { freePort, listen, tcpBackend } from '../support/servers.ts'
import { backendTls, edge, on, routeOf, trusting } from './objects.ts'

/** Greets, and once the client has ended says what it heard. */
function converse(socket) {
  socket.on('error', () => {}).write(`${socket.servername ?? 'cleartext'} `)
  let heard = ''
  socket.on('data', (chunk) => {
    heard += chunk
  })
  socket.once('end', () => socket.end(`heard ${heard}`))
}

test('one port passes TLS through, terminates it, and encrypts again, by server name', async () => {
  const [inner, outer] = [authority(), authority()]
  const secure = await listen(
    createServer({ ...inner.issue(['db.pass.test', 'inner.test']), allowHalfOpen: true }, converse),
  )
  const plain = await tcpBackend(converse)
  const port = await freePort()
  const route = (listener, host, backend) => routeOf('TLSRoute', host, backend, { ...on(listener), hostnames: [host] })
  const router = await startRouter(
    [
      edge({
        pass: { port, protocol: 'TLS', hostname: '*.pass.test', tls: { mode: 'Passthrough' } },
        end: {
          port,
          protocol: 'TLS',
          hostname: '*.end.test',
          tls: { mode: 'Terminate', certificateRefs: [{ name: 'cert' }] },
        },
      }),
      tlsSecret('cert', outer.issue('*.end.test')),
      caConfigMap('ca', inner),
      [service('plain', plain.port), service('secure', secure.port), service('impostor', secure.port)].flat(),
      backendTls('secure', 'secure', trusting('inner.test')),
      backendTls('impostor', 'impostor', trusting('other.test')),
      route('pass', 'db.pass.test', 'secure'),
      ...['plain', 'secure', 'impostor'].map((name) => route('end', `${name}.end.test`, name)),
    ].flat(),
    ['--access-log', 'on'],
  )
  const talk = (servername, { cert }) => {
    const socket = connect({ host: '127.0.0.1', port, servername, ca: cert, allowHalfOpen: true }, () =>
      socket.end('hello'),
    )
    return text(socket).catch(() => '')
  }

  expect(await talk('db.pass.test', inner)).toBe('db.pass.test heard hello')
  expect(await talk('plain.end.test', outer)).toBe('cleartext heard hello')
  expect(await talk('secure.end.test', outer)).toBe('inner.test heard hello')
  expect(await talk('impostor.end.test', outer)).toBe('')
  expect(await talk('unknown.pass.test', inner)).toBe('')
  await expect
    .poll(() =>
      Object.fromEntries(
        router.accessLog().map(({ protocol, host, error }) => [`${protocol} ${host}`, error ?? 'fine']),
      ),
    )
    .toEqual({
      'tls db.pass.test': 'fine',
      'tls plain.end.test': 'fine',
      'tls secure.end.test': 'fine',
      'tls impostor.end.test': 'tls_certificate_error',
      'tls unknown.pass.test': 'destination_not_found',
    })

  // A name that fits no listener is turned away like one that fits no route: with no alert.
  const [error] = await once(connect({ host: '127.0.0.1', port, servername: 'elsewhere.test' }), 'error')
  expect(error.code).toBe('ECONNRESET')
})

test('grpc-js calls through a GRPCRoute to a port with no appProtocol', async () => {
  const backend = await grpcBackend('echo')
  const route = routeOf('GRPCRoute', 'echo', 'echo')
  route.spec.rules[0].matches = [{ method: { method: 'Unary' }, headers: [{ name: 'x-team', value: 'blue' }] }]
  const router = await startRouter([...service('echo', backend.port), route])
  const client = grpcClient(router.port)
  expect(await client.ask('hello', { 'x-team': 'blue' })).toMatchObject({ backend: 'echo', message: 'hello' })
  await expect(client.ask('hello')).rejects.toThrow('UNIMPLEMENTED')
})
