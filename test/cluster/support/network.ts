import { execFileSync } from 'node:child_process'
import { writeFileSync } from 'node:fs'
import { LOAD_BALANCER_NETWORK, NODE_ADDRESS, SERVICE_NETWORK } from './addresses.ts'
import { program } from './programs.ts'

// A Service's address needs a route before kube-proxy's rules see it. These lead to a bridge with nothing on it.
const LINKS = `
link add node type bridge
address add ${NODE_ADDRESS}/32 dev node
link set node up
route add ${SERVICE_NETWORK} dev node src ${NODE_ADDRESS}
route add ${LOAD_BALANCER_NETWORK} dev node src ${NODE_ADDRESS}
`

// So a connection that comes before its Service's rules is refused, and does not hang.
const REFUSE_UNCLAIMED = `
    ip daddr { ${SERVICE_NETWORK}, ${LOAD_BALANCER_NETWORK} } meta l4proto tcp reject with tcp reset
    ip daddr { ${SERVICE_NETWORK}, ${LOAD_BALANCER_NETWORK} } reject`

const RULES = `
table ip unclaimed {
  chain output {
    type filter hook output priority -1; ${REFUSE_UNCLAIMED}
  }
  chain forward {
    type filter hook forward priority -1; ${REFUSE_UNCLAIMED}
  }
}
`

/** Gives the sandbox the node's address, and makes it the router between pods. */
export function setUpNetwork(rulesFile: string): void {
  execFileSync(program('ip'), ['-batch', '-'], { input: LINKS })
  writeFileSync(rulesFile, RULES)
  execFileSync(program('nft'), ['--file', rulesFile])
  writeFileSync('/proc/sys/net/ipv4/ip_forward', '1')
}
