import { Resolver } from 'node:dns/promises'
import { mkdirSync } from 'node:fs'
import { join } from 'node:path'
import { selfSigned } from '../../support/certificates.ts'
import { type Image, NODE_NAME, type NodeSettings } from '../node/settings.ts'
import { NODE_ADDRESS } from './addresses.ts'
import { type controlPlane, stateFile } from './control-plane.ts'
import { Daemon } from './daemon.ts'
import { program } from './programs.ts'
import { STATE_FOLDER } from './sandbox.ts'

/** Starts what pods need: the test node, kube-proxy and CoreDNS. */
export async function startWorkerNode(
  { api, kubeconfig, kubeProxy }: ReturnType<typeof controlPlane>,
  images: Record<string, Image>,
  logFolder: string,
): Promise<void> {
  const settings: NodeSettings = {
    credentials: api.credentials,
    tls: selfSigned(NODE_ADDRESS),
    images,
    stateFolder: join(STATE_FOLDER, 'pods'),
    logFolder: join(logFolder, 'pods'),
  }
  mkdirSync(settings.logFolder)
  const node = new Daemon({
    command: [process.execPath, join(import.meta.dirname, '../node/main.ts'), stateFile('node.json', settings)],
    logFile: join(logFolder, 'node.log'),
    isReady: async () => (await api.get('Node', NODE_NAME)).status.addresses,
  })

  const corefile = `.:53 {
    bind ${NODE_ADDRESS}
    errors
    kubernetes cluster.local {
      kubeconfig ${kubeconfig} test
    }
  }`
  const resolver = new Resolver({ timeout: 200, tries: 1 })
  resolver.setServers([NODE_ADDRESS])
  const dns = new Daemon({
    command: [program('coredns'), '-conf', stateFile('Corefile', corefile)],
    logFile: join(logFolder, 'coredns.log'),
    isReady: () => resolver.resolve4('kubernetes.default.svc.cluster.local'),
  })

  await Promise.all([node.start().then(() => kubeProxy.start()), dns.start()])
}
