// Measures both shapes on one cluster, and prints their `ClusterRun`s as JSON.

import { ADMIN_PORT } from '../../../adapters/kubernetes/provision/pod.ts'
import { call, gateway, installRouter, programmed, ROUTER_ID } from '../../cluster/rig.ts'
import { startCluster } from '../../cluster/support/cluster.ts'
import {
  CONTROLLER,
  CONTROLLER_NAMESPACE,
  fairleadCrds,
  GATEWAY_CLASS,
  installController,
} from '../../cluster/support/controller.ts'
import { enterSandbox } from '../../cluster/support/sandbox.ts'
import { until } from '../../cluster/support/until.ts'
import { echoBackend, pidOf, rolledOut } from '../../cluster/support/workloads.ts'
import { LAYOUTS, requestsOver } from '../load/workload.ts'
import { prepareLoad } from '../load/wrk.ts'
import type { ClusterRun } from '../results.ts'
import { planCpus } from '../system/cpus.ts'
import { Folder } from '../system/folder.ts'
import { peakRssMegabytes } from '../system/usage.ts'
import { PORT, Routes } from './routes.ts'

const LOAD_SECONDS = 10

await enterSandbox()
const layout = process.argv[2] as keyof typeof LAYOUTS
const cluster = await startCluster({ name: 'bench', crds: fairleadCrds() })
const routes = new Routes(cluster, LAYOUTS[layout])

console.error(`Putting ${LAYOUTS[layout].length} routes on ${layout} in a cluster`)
const listeners = [{ name: 'http', port: PORT, protocol: 'HTTP' }]
await cluster.apply([echoBackend('backend'), gateway('edge', { listeners })])
await routes.createStanding()
await rolledOut(cluster, 'default/backend')

// The controller comes first, as it makes the GatewayClass.
const [controller] = await installController(cluster)
await programmed(cluster, 'default/edge')
const pods = await cluster.list('Pod', {
  namespace: 'default',
  labelSelector: 'gateway.networking.k8s.io/gateway-name',
})
const fed = await measure('controller and feed', pods[0], ADMIN_PORT)
const controllerRssMegabytes = peakRssMegabytes(pidOf(controller))
await remove(`${CONTROLLER_NAMESPACE}/${CONTROLLER}`, controller)
await remove(`default/edge-${GATEWAY_CLASS}`, pods[0])

await installRouter(cluster)
const direct = await measure('router --kubernetes', (await rolledOut(cluster, ROUTER_ID))[0], 9990)
process.stdout.write(JSON.stringify([{ ...fed, controllerRssMegabytes }, direct]), () => process.exit())

async function measure(shape: string, router, adminPort: number): Promise<ClusterRun> {
  console.error(`Timing new routes: ${shape}, with ${layout}`)
  const { podIP } = router.status
  await routes.untilStandingHaveStatus()
  const singly = await routes.timeSingly(podIP)
  const { proxy, load } = planCpus()
  const requests = requestsOver(LAYOUTS[layout])
  await prepareLoad(Folder.temporary(), [...load, ...proxy], `http://${podIP}:${PORT}`, requests)(LOAD_SECONDS)
  await call(podIP, 'admin', '/metrics', { port: adminPort })
  const routerRssMegabytes = peakRssMegabytes(pidOf(router))
  const burst = await routes.timeBurst(podIP)
  return { shape, layout, ...singly, ...burst, routerRssMegabytes }
}

async function remove(deployment: string, { metadata: pod }): Promise<void> {
  await cluster.delete('Deployment', deployment)
  await until(`${pod.name} is gone`, async () => !(await cluster.get('Pod', `${pod.namespace}/${pod.name}`)))
}
