import { readFileSync } from 'node:fs'
import { type Command, InvalidArgumentError, Option } from 'commander'
import { decode } from '../ingress/yaml/decode.ts'
import { EXIT, Failure } from './failure.ts'

/** A flag that can also be given as `FAIRLEAD_<FLAG>`. */
export function flag(flags: string, description: string): Option {
  const option = new Option(flags, description)
  return option.env(`FAIRLEAD_${option.name().toUpperCase().replaceAll('-', '_')}`)
}

/** A flag with a value that is parsed, and a default that is written the way a user would write it. */
export function valueFlag<T>(flags: string, description: string, parse: (text: string) => T, fallback: string): Option {
  return flag(flags, description).argParser(parse).default(parse(fallback), fallback)
}

/** A flag that can be repeated, or hold several values, which is the only way for its variable. */
export function listFlag(flags: string, description: string, separator = ',', check = (item: string) => item): Option {
  return flag(flags, description).argParser((text, earlier: string[] | undefined) => [
    ...(earlier ?? []),
    ...text
      .split(separator)
      .filter((item) => item.trim() !== '')
      .map((item) => check(item.trim())),
  ])
}

/** A flag that takes no value. Its variable is off when it is empty, `false`, `off` or `0`. */
export function switchFlag(flags: string, description: string): Option {
  const option = flag(flags, description)
  if (/^(?:false|off|0|)$/i.test(process.env[option.envVar ?? ''] ?? 'unset')) option.envVar = undefined
  return option
}

export function jsonFlag(): Option {
  return switchFlag('--json', 'print JSON')
}

/** `--NAME`, and `--NAME-file`, which keeps the token out of the process list. */
export function addTokenFlags(command: Command, name: string, description: string): void {
  const token = flag(`--${name} <token>`, description)
  const file = flag(`--${name}-file <file>`, 'a file that holds it').conflicts(token.attributeName())
  command.addOption(token).addOption(file)
  // Either flag overrides the other's variable, as it does its own.
  command.on(`option:${token.name()}`, () => file.env('')).on(`option:${file.name()}`, () => token.env(''))
}

export function tokenFrom(token: string | undefined, file: string | undefined): string | undefined {
  return file ? readFlagFile(file).trim() : token
}

export function readFlagFile(file: string): string {
  try {
    return decode(readFileSync(file))
  } catch (error) {
    throw new Failure(`cannot read ${file}: ${(error as Error).message}`, EXIT.usage)
  }
}

export interface AdminTokenFlags {
  readonly adminToken?: string
  readonly adminTokenFile?: string
}

export function addAdminTokenFlags(command: Command): void {
  addTokenFlags(command, 'admin-token', 'the token for an admin API that is not on loopback')
}

export function adminTokenOf({ adminToken, adminTokenFile }: AdminTokenFlags): string | undefined {
  return tokenFrom(adminToken, adminTokenFile)
}

export interface TlsFlags {
  readonly tlsCert?: string
  readonly tlsKey?: string
}

export interface TlsFiles {
  readonly certFile: string
  readonly keyFile: string
}

export function addTlsFlags(command: Command): void {
  command
    .addOption(flag('--tls-cert <file>', 'a PEM certificate chain, to serve HTTPS'))
    .addOption(flag('--tls-key <file>', 'its private key'))
}

export function tlsFilesOf({ tlsCert: certFile, tlsKey: keyFile }: TlsFlags): TlsFiles | undefined {
  if (!certFile !== !keyFile) throw new Failure('--tls-cert and --tls-key go together', EXIT.usage)
  return certFile && keyFile ? { certFile, keyFile } : undefined
}

export interface HostAndPort {
  /** Absent means every address. */
  readonly host: string | undefined
  readonly port: number
}

export function parseHostAndPort(text: string): HostAndPort {
  const [, ipv6, host, port] = /^(?:(?:\[([0-9a-f:.]+)\]|([\w.-]*)):)?(\d{1,5})$/i.exec(text) ?? []
  if (port === undefined || Number(port) > 65_535) {
    throw new InvalidArgumentError('Write [HOST]:PORT, such as :8080, 127.0.0.1:8080 or [::1]:8080.')
  }
  return { host: ipv6 ?? (host || undefined), port: Number(port) }
}

export function parseNamespacedName(text: string): string {
  if (/^[a-z0-9-]+\/[a-z0-9.-]+$/.test(text)) return text
  throw new InvalidArgumentError('Write NAMESPACE/NAME, such as default/edge.')
}

/** Reads and writes amounts such as `30s` or `64KiB`. */
export class Quantity {
  readonly #units: ReadonlyMap<string, number>

  /** Units go from the largest to the smallest. */
  constructor(units: Record<string, number>) {
    this.#units = new Map(Object.entries(units))
  }

  readonly parse = (text: string): number => {
    const [, amount, unit = ''] = /^(\d+(?:\.\d+)?) ?([A-Za-z]*)$/.exec(text) ?? []
    const value = Math.round(Number(amount) * (this.#units.get(unit) ?? Number.NaN))
    if (value > 0) return value
    const units = [...this.#units.keys()].filter(Boolean).join(', ')
    throw new InvalidArgumentError(`Write a number above 0${units && ` and a unit: ${units}`}.`)
  }

  format(value: number): string {
    const [unit, size] = [...this.#units].find(([, size]) => value % size === 0) ?? ['', 1]
    return `${value / size}${unit}`
  }
}

export const DURATION = new Quantity({ h: 3_600_000, m: 60_000, s: 1000, ms: 1 })
export const COUNT = new Quantity({ '': 1 })
export const SIZE = new Quantity({ MiB: 1024 * 1024, KiB: 1024, '': 1 })
