import type { Cluster } from './cluster.ts'
import { until } from './until.ts'

const fromField = (name: string, fieldPath: string) => ({ name, valueFrom: { fieldRef: { fieldPath } } })

/** A Deployment of one container, with the label `app: name`. `pod` adds to the pod's spec. */
export function deployment(name: string, container: object, { replicas = 1, pod = {} } = {}) {
  const labels = { app: name }
  const template = { metadata: { labels }, spec: { containers: [{ name: 'main', ...container }], ...pod } }
  const spec = { replicas, selector: { matchLabels: labels }, template }
  return { apiVersion: 'apps/v1', kind: 'Deployment', metadata: { name }, spec }
}

export function service(name: string, ports: object[], spec = {}) {
  return { apiVersion: 'v1', kind: 'Service', metadata: { name }, spec: { selector: { app: name }, ports, ...spec } }
}

/**
 * A Deployment and a Service on port 80. It answers `{app, version, pod, namespace, client, method, url, headers, body}`.
 * Applying it with another `version` makes a rolling update.
 */
export function echoBackend(
  name: string,
  { replicas = 1, version = '1', preStopSeconds = 1, type = 'ClusterIP' } = {},
) {
  const container = {
    image: 'echo',
    ports: [{ name: 'http', containerPort: 8080 }],
    env: [
      { name: 'APP', value: name },
      { name: 'VERSION', value: version },
      fromField('POD_NAME', 'metadata.name'),
      fromField('NAMESPACE', 'metadata.namespace'),
    ],
    readinessProbe: { tcpSocket: { port: 'http' } },
    ...(preStopSeconds > 0 && { lifecycle: { preStop: { sleep: { seconds: preStopSeconds } } } }),
  }
  const ports = [{ name: 'http', port: 80, targetPort: 'http' }]
  return [deployment(name, container, { replicas }), service(name, ports, { type })]
}

/** A Deployment and a Service on port 6379. It keeps nothing when it stops. */
export function redis(name = 'redis') {
  const args = ['--save', '', '--protected-mode', 'no']
  const container = { image: 'redis', args, readinessProbe: { tcpSocket: { port: 6379 } } }
  return [deployment(name, container), service(name, [{ port: 6379 }])]
}

/** Resolves to the pods of the Deployment `namespace/name`, once all are new and ready, and the old ones are gone. */
export async function rolledOut(cluster: Cluster, id: string, timeout?: number) {
  const check = async () => {
    const { metadata, spec, status } = await cluster.get('Deployment', id)
    const labelSelector = Object.entries(spec.selector.matchLabels).map(([key, value]) => `${key}=${value}`)
    const pods = await cluster.list('Pod', { namespace: metadata.namespace, labelSelector: labelSelector.join() })
    const counts = [pods.length, pods.filter(isReady).length, status.updatedReplicas ?? 0, status.readyReplicas ?? 0]
    if (status.observedGeneration === metadata.generation && counts.every((n) => n === spec.replicas)) return pods
    const states = pods.map((pod) => [pod.metadata.name, pod.status.containerStatuses])
    throw new Error(`${JSON.stringify({ status, states })}\nThe logs are in ${cluster.logFolder}`)
  }
  return until(`${id} is rolled out`, check, timeout)
}

export function isReady({ metadata, status }): boolean {
  return !metadata.deletionTimestamp && status.conditions?.some((one) => one.type === 'Ready' && one.status === 'True')
}

/** Resolves to the address of the LoadBalancer Service `namespace/name`, once it has one. */
export function loadBalancerAddress(cluster: Cluster, id: string): Promise<string> {
  return until(`${id} has an address`, async () => (await cluster.get('Service', id)).status.loadBalancer.ingress[0].ip)
}

/** The process of a pod's first container, to measure or to signal. */
export function pidOf(pod): number {
  return Number(pod.status.containerStatuses[0].containerID.replace('process://', ''))
}
