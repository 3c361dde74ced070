import { z } from 'zod';
import { secret } from '../base/secret.js';
import type { OptionProblem } from '../engine/component.js';
import type { Login } from '../protocols/kafka/client.js';
import { tokensFrom, tokensInFile } from '../protocols/kafka/oauth.js';
import { webUrl } from './web-options.js';

const extension = z.string().regex(/^(?!auth=)[A-Za-z]+=[ -~]+$/, 'expected name=value, with only letters in the name');

export const loginOptions = {
  username: z.string().optional().describe("Log in by SASL as this user. With token_url, the client's id"),
  password: secret(z.string())
    .optional()
    .describe("The user's password or the client's secret. Take it from the environment: ${env.NAME}"),
  sasl: z
    .enum(['plain', 'scram-sha-256', 'scram-sha-512', 'oauthbearer'])
    .optional()
    .describe('How to log in. Default: oauthbearer with token_url or token_file, or else scram-sha-512'),
  token_url: webUrl.optional().describe("The OAuth server's token endpoint, which is asked with client credentials"),
  scope: z.string().optional().describe('The scope that token_url is asked for'),
  token_file: z
    .string()
    .min(1)
    .optional()
    .describe('In place of token_url, a file that another program keeps a token in'),
  extensions: z.array(extension).max(20).default([]).describe('Sent with a token, such as logicalCluster=lkc-1a2b'),
};
type LoginOptions = z.output<z.ZodObject<typeof loginOptions>>;

export function checkLogin({ sasl, username, token_url, token_file, extensions }: LoginOptions): OptionProblem[] {
  const problem = (option: string, message: string): OptionProblem[] => [{ path: [option], message }];
  if (token_file && (token_url || username))
    return problem('token_file', 'is the whole login: give no token_url or username');
  if (token_url ?? token_file)
    return sasl && sasl !== 'oauthbearer' ? problem('sasl', 'expected oauthbearer, since a token is given') : [];
  if (sasl === 'oauthbearer') return problem('sasl', 'needs "token_url" or "token_file" as well');
  return extensions.length > 0 ? problem('extensions', 'needs "token_url" or "token_file" as well') : [];
}

export function loginOf(options: LoginOptions): Login | undefined {
  const { sasl = 'scram-sha-512', username = '', token_url, token_file, scope } = options;
  const password = options.password?.reveal() ?? '';
  const tokens = token_url
    ? tokensFrom({ url: new URL(token_url.reveal()), id: username, secret: password, scope })
    : token_file && tokensInFile(token_file);
  const extensions = Object.fromEntries(options.extensions.map((pair) => pair.split(/=(.*)/, 2) as [string, string]));
  if (tokens) return { mechanism: 'oauthbearer', tokens, extensions };
  return username && sasl !== 'oauthbearer' ? { mechanism: sasl, username, password } : undefined;
}
