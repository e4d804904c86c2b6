import type { Mapping } from '../../../ingress/resources/document.ts'
import type { RouterSettings } from '../../../ingress/resources/router-parameters.ts'
import type { MeshMode } from '../../../ingress/table/route.ts'
import { patched } from './patch.ts'

/** No listener of a provisioned Gateway may take it, and no Service exposes it. */
export const ADMIN_PORT = 19990
export const FEED_AUDIENCE = 'fairlead.dev/feed'

/** The flags that say whose router it is. Parameters cannot set them. */
export const OWN_FLAGS = /^(?:feed.*|gateway|listen|admin|router-name)$/

const TOKEN_FOLDER = '/var/run/secrets/fairlead.dev/feed'

// The router serves on while Services forget it, and then drains. A sidecar outlasts that, and the pod the sidecar.
const DRAIN_FLAGS = { 'drain-delay': '5s', 'drain-timeout': '25s' }
const SIDECAR_SECONDS = 35
const GRACE_SECONDS = 40

export interface RouterOptions {
  readonly image: string
  readonly feedUrl: string
  /** PEM. Without it, routers trust the system's authorities. */
  readonly feedCa?: string
  readonly mesh: MeshMode | 'none'
}

/** It names no listener, not even by its port, so that a change of listeners restarts nothing. */
export function podTemplate(gateway: string, routers: RouterOptions, layers: readonly RouterSettings[]): Mapping {
  const flags = Object.assign({ ...DRAIN_FLAGS }, ...layers.map((layer) => layer.flags))
  const token = { audience: FEED_AUDIENCE, expirationSeconds: 3600, path: 'token' }
  return {
    metadata: meshMetadata(routers.mesh),
    spec: {
      automountServiceAccountToken: false,
      // A Service named fairlead-something would set FAIRLEAD_* variables, which are flags.
      enableServiceLinks: false,
      terminationGracePeriodSeconds: GRACE_SECONDS,
      securityContext: {
        runAsNonRoot: true,
        seccompProfile: { type: 'RuntimeDefault' },
        sysctls: [{ name: 'net.ipv4.ip_unprivileged_port_start', value: '0' }],
      },
      containers: [patched(container(gateway, routers, flags), ...layers.map((layer) => layer.container))],
      volumes: [{ name: 'feed-token', projected: { sources: [{ serviceAccountToken: token }] } }],
    },
  }
}

function container(gateway: string, { image, feedUrl, feedCa }: RouterOptions, flags: Mapping): Mapping {
  return {
    name: 'router',
    image,
    args: [
      ...['router', '--feed', feedUrl, '--gateway', gateway, '--listen', 'none', '--admin', `:${ADMIN_PORT}`],
      ...['--feed-token-file', `${TOKEN_FOLDER}/token`, '--router-name', '$(POD_NAME)'],
      ...(feedUrl.startsWith('http:') ? ['--feed-plaintext'] : []),
      // One word each, so that no value is taken for a flag, nor a flag for a value.
      ...Object.entries(flags).flatMap(([name, values]) => [values].flat().map((value) => `--${name}=${value}`)),
    ],
    env: [
      { name: 'POD_NAME', valueFrom: { fieldRef: { fieldPath: 'metadata.name' } } },
      ...(feedCa ? [{ name: 'FAIRLEAD_FEED_CA', value: feedCa }] : []),
    ],
    ports: [{ name: 'admin', containerPort: ADMIN_PORT, protocol: 'TCP' }],
    readinessProbe: { httpGet: { path: '/readyz', port: ADMIN_PORT }, periodSeconds: 2, timeoutSeconds: 5 },
    livenessProbe: { httpGet: { path: '/healthz', port: ADMIN_PORT }, timeoutSeconds: 5, failureThreshold: 6 },
    resources: { requests: { cpu: '100m', memory: '128Mi' } },
    securityContext: { allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: { drop: ['ALL'] } },
    terminationMessagePolicy: 'FallbackToLogsOnError',
    volumeMounts: [{ name: 'feed-token', mountPath: TOKEN_FOLDER, readOnly: true }],
  }
}

/** Clients reach the listeners past the sidecar, so that the router sees their addresses and their protocols. */
function meshMetadata(mesh: RouterOptions['mesh']): Mapping {
  switch (mesh) {
    case 'none':
      return {}
    case 'linkerd':
    case 'linkerd-ingress':
      return {
        annotations: {
          'linkerd.io/inject': mesh === 'linkerd' ? 'enabled' : 'ingress',
          'config.linkerd.io/skip-inbound-ports': `1-${ADMIN_PORT - 1},${ADMIN_PORT + 1}-65535`,
          'config.alpha.linkerd.io/proxy-wait-before-exit-seconds': String(SIDECAR_SECONDS),
        },
      }
    case 'istio':
      return {
        labels: { 'sidecar.istio.io/inject': 'true' },
        annotations: {
          'traffic.sidecar.istio.io/includeInboundPorts': '',
          'proxy.istio.io/config': JSON.stringify({
            holdApplicationUntilProxyStarts: true,
            terminationDrainDuration: `${SIDECAR_SECONDS}s`,
          }),
        },
      }
  }
}
