// One cluster serves all of these. It begins with no CRDs, which the discovery cases install.

import { describe } from 'vitest'
import { authority } from '../../support/certificates.ts'
import { stateFile } from '../support/control-plane.ts'
import { useCluster } from '../support/vitest.ts'
import { clientCases } from './client.cases.ts'
import { discoveryCases } from './discovery.cases.ts'
import { holderCases } from './holders.cases.ts'
import { objectCases } from './objects.cases.ts'
import { routerCases } from './router.cases.ts'
import { rbac } from './support.ts'

const clients = authority()
// With no cache for LimitRanges, their history ends where etcd's does.
const apiServerFlags = [
  '--watch-cache-sizes=limitranges#0',
  `--client-ca-file=${stateFile('clients.crt', clients.cert)}`,
]
const cluster = await useCluster({ node: false, gatewayApi: false, apiServerFlags })
await cluster.apply(rbac('router.yaml'))

describe('the client', () => clientCases(cluster, clients))
describe('discovery', () => discoveryCases(cluster))
describe('objects', () => objectCases(cluster))
describe('Secrets and ConfigMaps', () => holderCases(cluster))
describe('router --kubernetes', () => routerCases(cluster))
