import { join } from 'node:path'
import { expect, test } from 'vitest'
import { runCli, tempFolder } from '../support/cli.ts'

const ON_FREE_PORTS = ['--listen', '127.0.0.1:0', '--admin', '127.0.0.1:0']

test.for([
  ['router', 'name a manifest file or folder with --manifests, or read a cluster with --kubernetes'],
  ['controller', 'name a manifest file or folder with --manifests, or read a cluster with --kubernetes'],
  ['router --manifests . --watch-namespace shop', 'no effect without --kubernetes'],
  ['router --kubernetes --watch-namespace Shop', 'lower-case letters'],
  ['router --kubernetes --publish-address http://edge.test', 'with no scheme or port'],
  ['router --kubernetes --publish-service edge', 'Write NAMESPACE/NAME'],
  ['router --kubernetes --kubeconfig absent.yaml', 'absent.yaml'],
  ['router --manifests . --listen none --gateway none', 'leaves nothing to serve'],
  ['router --feed http://127.0.0.1:1 --mesh linkerd', '--mesh has no effect with --feed; give it to the controller'],
  ['router --feed http://127.0.0.1:1 --feed-ca ca.pem', '--feed-ca needs an https URL'],
  ['router --feed https://me:secret@127.0.0.1:1', '--feed takes an http or https URL with no password'],
  ['controller --manifests . --tls-cert cert.pem', '--tls-cert and --tls-key go together'],
  ['controller --manifests . --feed-tokens absent.yaml', 'absent.yaml'],
])('%s is wrong usage', async ([line, message]) => {
  const { path } = tempFolder()
  const [command, ...flags] = line.split(' ')
  const env = { KUBECONFIG: join(path, 'none') }
  const { code, stderr } = await runCli([command, ...ON_FREE_PORTS, ...flags], { cwd: path, env })
  expect(stderr).toContain(message)
  expect(stderr).not.toContain('secret')
  expect(code).toBe(2)
})
