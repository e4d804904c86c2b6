import { describe, expect, test } from 'vitest'
import { ownLabels, routerName } from '../../adapters/kubernetes/provision/names.ts'
import { patched } from '../../adapters/kubernetes/provision/patch.ts'
import { placementOf } from '../../adapters/kubernetes/provision/placement.ts'
import { planOf } from '../../adapters/kubernetes/provision/plan.ts'
import { render } from '../../adapters/kubernetes/provision/render.ts'
import { Configuration } from '../../ingress/live/configuration.ts'
import { parseResource } from '../../ingress/resources/parse.ts'
import { idOf } from '../../ingress/resources/resource.ts'

const HOME = 'fairlead-system'
const ref = (namespace?) => ({ group: 'fairlead.dev', kind: 'RouterParameters', name: 'settings', namespace })

function resource(kind, name, namespace, spec) {
  const apiVersion = kind === 'RouterParameters' ? 'fairlead.dev/v1alpha1' : 'gateway.networking.k8s.io/v1'
  const result = parseResource({ apiVersion, kind, metadata: { name, namespace }, spec })
  expect(result).toMatchObject({ outcome: 'valid' })
  return result.resource
}

function gateway(name, spec = {}) {
  const listeners = [{ name: 'http', port: 80, protocol: 'HTTP' }]
  return resource('Gateway', name, 'shop', { gatewayClassName: 'fairlead', listeners, ...spec })
}

function plan({ admin = {}, tenant = {}, adminIn = HOME, addresses = undefined, ...infrastructure }) {
  const configuration = new Configuration()
  const parameters = [
    resource('RouterParameters', 'settings', adminIn, admin),
    resource('RouterParameters', 'settings', 'shop', tenant),
  ]
  configuration.declare(new Map(parameters.map((each) => [idOf(each), each])), [])
  return planOf(
    gateway('edge', { addresses, infrastructure: { parametersRef: ref(), ...infrastructure } }),
    resource('GatewayClass', 'fairlead', undefined, { controllerName: 'any', parametersRef: ref(adminIn) }),
    { resources: configuration.resources, namespace: HOME, problems: () => [] },
  )
}

function rendered(settings, { ports = [{ port: 80, protocol: 'TCP' }], mesh = 'none' } = {}) {
  const owner = { apiVersion: 'gateway.networking.k8s.io/v1', kind: 'Gateway', name: 'edge', uid: '1' }
  const routers = { image: 'fairlead', feedUrl: 'https://feed/', feedCa: 'PEM', mesh }
  const objects = render({ plan: plan(settings), owner, ports, routers })
  const pod = objects.Deployment.spec.template
  return { ...objects, pod, container: pod.spec.containers[0] }
}

const refusal = (text, reason = 'InvalidParameters') => ({
  refusal: { reason, message: expect.stringContaining(text) },
})

describe('a tenant', () => {
  test.each([
    ['container.image', 'theirs'],
    ['container.command', ['sh']],
    ['container.args', []],
    ['container.env', [{ name: 'FAIRLEAD_FEED', value: 'https://elsewhere' }]],
    ['container.envFrom', [{ secretRef: { name: 'database' } }]],
    ['container.securityContext.privileged', true],
    ['container.securityContext', { $patch: 'delete' }],
    ['container.resources', 'text'],
    ['container.resources.claims', [{ name: 'gpu' }]],
    ['container.resources.limits.cpus', 1],
    ['pod.spec.initContainers', [{ name: 'first', image: 'theirs' }]],
    ['pod.spec.volumes', [{ name: 'host', hostPath: { path: '/' } }]],
    ['pod.spec.serviceAccountName', 'admin'],
    ['pod.spec.hostNetwork', true],
    ['pod.spec.hostAliases', []],
    ['pod.spec.nodeName', 'control-plane'],
    ['pod.spec.tolerations', [{ operator: 'Exists' }]],
    ['pod.spec.priorityClassName', 'system-node-critical'],
    ['pod.metadata.annotations.any', 'x'],
    ['deployment.spec.replicas', 2],
    ['service.spec.externalIPs', ['192.0.2.1']],
    ['service.spec.type', 'NodePort'],
    ['service.spec.ports', {}],
    ['serviceAccount.automountServiceAccountToken', true],
    ['flags.trusted-proxies', '0.0.0.0/0'],
    ['flags.feed', 'https://elsewhere'],
    ['tenants', { fields: ['pod'] }],
    ['replicas', 11],
  ])('cannot set %s', (path, value) => {
    const tenant = path.split('.').reduceRight((inner, name) => ({ [name]: inner }), value)
    expect(plan({ tenant })).toEqual(refusal(`spec.${path} `))
    expect(plan({ admin: tenant, adminIn: 'anywhere' })).toEqual(refusal(`Only parameters in the namespace ${HOME}`))
  })

  test.each([
    ['annotations', 'eks.amazonaws.com/role-arn'],
    ['annotations', 'iam.gke.io/gcp-service-account'],
    ['annotations', 'config.linkerd.io/proxy-image'],
    ['annotations', 'sidecar.istio.io/userVolume'],
    ['annotations', 'vault.hashicorp.com/agent-inject'],
    ['annotations', 'k8s.v1.cni.cncf.io/networks'],
    ['annotations', 'container.apparmor.security.beta.kubernetes.io/router'],
    ['labels', 'azure.workload.identity/use'],
    ['labels', 'app.kubernetes.io.example.com/name'],
  ])('cannot have among its %s %s, unless the class allows it', (part, key) => {
    const given = { [part]: { [key]: 'x' } }
    expect(plan(given)).toEqual(refusal(`${key} is not allowed`))
    const admin = { tenants: { [part]: [key.replace(/\/.*/, '/*')] } }
    expect(rendered({ ...given, admin }).pod.metadata).toMatchObject(given)
  })

  test('can size its routers, and set what the class adds', () => {
    const admin = { flags: { workers: 2 }, tenants: { maxReplicas: 20, fields: ['flags.workers'] } }
    const tenant = { replicas: 20, flags: { workers: '4 --feed x' }, container: { resources: { limits: { cpu: 4 } } } }
    const { Deployment, container } = rendered({ admin, tenant })
    expect(Deployment.spec.replicas).toBe(20)
    expect(container.resources).toEqual({ requests: { cpu: '100m', memory: '128Mi' }, limits: { cpu: 4 } })
    expect(container.args.filter((word) => word.includes('workers'))).toEqual(['--workers=4 --feed x'])
  })

  test.each([
    [{ admin: { tenants: { fields: ['flags'] } }, tenant: { flags: { workers: '$(SECRET)' } } }, 'a variable'],
    [{ admin: { tenants: { fields: ['flags'] } }, tenant: { flags: { 'feed-ca': 'x' } } }, "the controller's"],
    [{ admin: { tenants: { fields: ['deployment'] } }, tenant: { deployment: { spec: { replicas: 99 } } } }, 'at most'],
    [{ admin: { tenants: { fields: ['!replicas'] } }, tenant: { replicas: 1 } }, 'not allowed'],
    [{ admin: { tenants: { labels: ['!*'] } }, labels: { team: 'x' } }, 'not allowed'],
    [
      { admin: { pod: { metadata: { labels: { tier: 'edge' } } } }, labels: { tier: 'core' } },
      'set by the GatewayClass',
    ],
    [
      { admin: { deployment: { spec: { template: { metadata: { labels: { a: 'x' } } } } } }, labels: { a: 'y' } },
      'set by the GatewayClass',
    ],
    [{ tenant: { container: { resources: { limits: { 'cpu.example.com/cards': 1 } } } } }, 'not allowed'],
    [{ parametersRef: { group: '', kind: 'ConfigMap', name: 'settings' } }, 'not a ConfigMap'],
    [{ labels: { team: 1 } }, 'spec.infrastructure.labels.team'],
  ])('is refused %j', (settings, text) => {
    expect(plan(settings)).toEqual(refusal(text))
  })

  test('cannot reach what the class takes away through the mapping that holds it', () => {
    const admin = { tenants: { fields: ['service', '!service.spec.externalIPs'] } }
    const given = (spec) => ({ admin, tenant: { service: { spec } } })
    const externalIPs = ['192.0.2.1']
    for (const spec of [{ externalIPs }, { $patch: { $patch: 'delete' }, externalIPs }, { $patch: 'delete' }, 'text']) {
      expect(plan(given(spec))).toEqual(refusal('is not allowed'))
    }
    expect(rendered(given({ type: 'NodePort' })).Service.spec.type).toBe('NodePort')
    expect(rendered(given({}))).toEqual(rendered({}))
  })

  test('can leave mappings empty, as templates do', () => {
    expect(rendered({ tenant: { pod: {}, container: { resources: {} } } })).toEqual(rendered({}))
  })

  test("cannot borrow another namespace's parameters", () => {
    expect(plan({ admin: { replicas: 7 }, parametersRef: ref(HOME) }).layers).toEqual([{ replicas: 7 }, {}])
  })
})

describe('rendering', () => {
  test('no patch or label changes what an object is, whose it is, or what it selects', () => {
    const other = { 'fairlead.dev/router': 'other' }
    const metadata = { name: 'x', namespace: 'x', ownerReferences: [], labels: other }
    const admin = {
      serviceAccount: { kind: 'Secret', metadata },
      service: { metadata, spec: { selector: { app: 'x' } } },
      deployment: { metadata, spec: { selector: { matchLabels: { app: 'x' } } } },
      pod: { metadata: { labels: other }, spec: { serviceAccountName: 'x' } },
    }
    const digest = { metadata: { annotations: { $patch: 'delete' } } }
    for (const kind of ['ServiceAccount', 'Service', 'Deployment']) {
      expect(patched(rendered({ admin, labels: other })[kind], digest)).toEqual(patched(rendered({})[kind], digest))
    }
  })

  test.each(['none', 'linkerd', 'linkerd-ingress', 'istio'])('in the mesh %s, no listener changes the pods', (mesh) => {
    const ports = [{ port: 53, protocol: 'UDP' }]
    expect(rendered({}, { mesh, ports }).Deployment).toEqual(rendered({}, { mesh }).Deployment)
  })

  test('a sidecar outlasts the drain, and ends within the grace period', () => {
    const { pod, container } = rendered({}, { mesh: 'linkerd-ingress' })
    const drain = container.args.reduce((sum, word) => sum + Number(/^--drain-\w+=(\d+)s$/.exec(word)?.[1] ?? 0), 0)
    const wait = Number(pod.metadata.annotations['config.alpha.linkerd.io/proxy-wait-before-exit-seconds'])
    expect(pod.metadata.annotations['linkerd.io/inject']).toBe('ingress')
    expect(0 < drain && drain < wait && wait < pod.spec.terminationGracePeriodSeconds).toBe(true)
  })

  test("a class's patch reaches only the ports that the Gateway has", () => {
    const ports = [80, 443].map((port) => ({ name: `tcp-${port}`, nodePort: 30_000 + port }))
    expect(rendered({ admin: { service: { spec: { ports } } } }).Service.spec.ports).toEqual([
      { name: 'tcp-80', protocol: 'TCP', port: 80, targetPort: 80, nodePort: 30_080 },
    ])
  })

  test('patches merge named lists, replace others, and delete', () => {
    const base = { env: [{ name: 'A', value: 1 }, { name: 'B' }], args: ['x'], probe: { port: 1 } }
    const patch = { env: [{ name: 'B', $patch: 'delete' }, { name: 'C' }], args: ['y'], probe: { $patch: 'delete' } }
    expect(patched(base, patch)).toEqual({ env: [{ name: 'A', value: 1 }, { name: 'C' }], args: ['y'] })
  })

  test('names stay apart, and never change', () => {
    const long = 'x'.repeat(70)
    expect(
      ['edge', 'a-b', 'a.b', '1st', `${long}1`, `${long}2`].map((name) => routerName(gateway(name))),
    ).toMatchInlineSnapshot(`
      [
        "edge-fairlead",
        "a-b-fairlead",
        "a-b-fairlead-eef3c189e68e",
        "gw-1st-fairlead-c9a4faf82acc",
        "xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx-fb98fd3b6829",
        "xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx-8b9b51c91a2e",
      ]
    `)
    expect(ownLabels(gateway(long))['gateway.networking.k8s.io/gateway-name']).toHaveLength(63)
  })
})

describe('addresses', () => {
  const placed = (named, ...ingress) =>
    placementOf(named, {
      service: { metadata: { name: 'edge' }, spec: { type: 'LoadBalancer' }, status: { loadBalancer: { ingress } } },
      deployment: { status: { availableReplicas: 1 } },
    })

  test('one is asked of the load balancer, and an empty one asks for any', () => {
    expect(rendered({ addresses: [{ value: '192.0.2.1' }] }).Service.spec.loadBalancerIP).toBe('192.0.2.1')
    expect(rendered({ addresses: [{ type: 'IPAddress' }] })).toEqual(rendered({}))
    expect(plan({ addresses: [{ type: 'Hostname', value: 'a' }] })).toEqual(refusal('Hostname', 'UnsupportedAddress'))
  })

  test('one that must stay inside the cluster is refused, and never gets a load balancer', () => {
    expect(plan({ addresses: [{ routability: 'Cluster' }] })).toEqual(refusal('routability', 'UnsupportedAddress'))
    expect(rendered({ addresses: [{ routability: '' }] })).toEqual(rendered({}))
  })

  test.each([
    [[], [], 'AddressNotAssigned'],
    [[], [{ hostname: 'lb.example.com' }], undefined],
    [['192.0.2.1'], [], 'AddressNotAssigned'],
    [['192.0.2.1'], [{ ip: '192.0.2.2' }], 'AddressNotUsable'],
    [['192.0.2.1', '192.0.2.2'], [], 'AddressNotUsable'],
    [['2001:db8:0::1'], [{ ip: '2001:db8::1' }], undefined],
  ])('asking for %j and given %j: %s', (named, ingress, reason) => {
    expect(placed(named, ...ingress).pending?.reason).toBe(reason)
  })
})
