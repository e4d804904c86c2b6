import { statSync } from 'node:fs'
import { EXIT, Failure } from './failure.ts'
import { readFlagFile } from './flags.ts'

const CERTIFICATE = '-----BEGIN CERTIFICATE-----'

/** A token to present, from its flag or else from a file that may be replaced while the process runs. */
export function credentialOf(text: string | undefined, file: string | undefined): () => string | undefined {
  if (file) return rotating(file, () => checkToken(readFlagFile(file), `the token in ${file}`))
  const token = text ? checkToken(text, 'the token') : undefined
  return () => token
}

/** From the name of a PEM file, or from its text, which is how a pod with no volume can be given it. */
export function certificatesFrom(fileOrText: string): string {
  const pem = fileOrText.includes(CERTIFICATE) ? fileOrText : readFlagFile(fileOrText)
  if (pem.includes(CERTIFICATE)) return pem
  throw new Failure(`${fileOrText} holds no PEM certificate`, EXIT.usage)
}

/** Reads now, and again at each call. Only the first failure is thrown. */
export function rotating(file: string, read: () => string): () => string {
  let value = read()
  return () => {
    try {
      // A pipe can be read only once.
      if (statSync(file).isFile()) value = read()
    } catch {
      // The file is being replaced. The last value is the best there is, and the other side will judge it.
    }
    return value
  }
}

function checkToken(text: string, what: string): string {
  const token = text.trim().replace(/^bearer +/i, '')
  if (/^[!-~]+$/.test(token)) return token
  throw new Failure(`${what} must be one word of ASCII, and not empty`, EXIT.usage)
}
