// The options of `aip add`, checked before anything is fetched.
import { existsSync, statSync } from 'node:fs'
import { resolve } from 'node:path'
import { describePermissions, type PluginError, type Seal } from 'aip-host'
import { splitPair } from '../command.js'
import { CliError, UsageError } from '../errors.js'
import { isSecretName } from './inputs.js'

export type Flags = {
  secret?: string[]
  env?: string[]
  host?: string[]
  folder?: string[]
  'read-only'?: boolean
  'seal-in'?: string[]
  'no-seal'?: boolean
  'no-server-json'?: boolean
  bin?: string
  id?: string
  replace?: string
}

export interface AddOptions {
  secrets: string[]
  /** A variable with no value is one that the user sets later. */
  env: Map<string, string | undefined>
  hosts: string[]
  /** Absolute. */
  folders: string[]
  readOnly: boolean
  /** For every secret. */
  seal: Seal | undefined
  args: string[]
}

function secretName(word: string): string {
  // The word is not repeated, in case it holds the value.
  if (isSecretName(word)) return word
  throw new UsageError('--secret takes only an UPPER_SNAKE name, such as API_TOKEN.', 'aip secret set takes the value.')
}

function variable(word: string): [string, string | undefined] {
  const pair = splitPair(word)
  if (/^[\w.-]+$/.test(pair[0])) return pair
  throw new UsageError('--env takes NAME=value, or a NAME to set later with aip config.')
}

function folder(typed: string): string {
  const path = resolve(typed)
  if (typed && existsSync(path) && statSync(path).isDirectory()) return path
  throw new CliError('ERR_NOT_FOUND', `--folder must name a folder, and there is none at ${typed}.`)
}

function hostnames(words: string[]): string[] {
  try {
    // This reads each name by the same rule as a manifest's.
    describePermissions({ network: words })
  } catch (error) {
    const { code, message } = error as PluginError
    throw code === 'ERR_CONFIG' ? new UsageError(message.replace('a permission', '--host')) : error
  }
  return words
}

function seal({ host: hosts = [], 'seal-in': places, 'no-seal': unsealed }: Flags): Seal | undefined {
  const isSealed = hosts.length > 0 && !unsealed
  if (places && !isSealed) throw new UsageError('--seal-in needs --host <host>, and not --no-seal.')
  if (places?.some((place) => !/^(headers|url|body)$/.test(place))) {
    throw new UsageError('--seal-in is headers, url or body.')
  }
  return isSealed ? { hosts, in: (places ?? ['headers']) as Seal['in'] } : undefined
}

export function checkOptions(flags: Flags, args: string[]): AddOptions {
  const secrets = (flags.secret ?? []).map(secretName)
  const env = new Map((flags.env ?? []).map(variable))
  const twice = secrets.find((name) => env.has(name))
  if (twice) throw new UsageError(`${twice} is named by both --secret and --env: keep one.`)
  const folders = [...new Set((flags.folder ?? []).map(folder))]
  return {
    secrets,
    env,
    hosts: hostnames(flags.host ?? []),
    folders,
    readOnly: flags['read-only'] ?? false,
    seal: seal(flags),
    args,
  }
}
