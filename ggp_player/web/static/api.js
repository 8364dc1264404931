// Talking to the server.

export class Unreachable extends Error {}

/** GET, or POST if there is a body. Throws an error whose message is fit to show. */
export async function ask(path, body, signal) {
  const post = {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(body),
  };
  let response, answer;
  try {
    response = await fetch(`/api/${path}`, { ...(body && post), signal });
    answer = await response.json();
  } catch {
    throw new Unreachable("The server does not answer. Your matches are saved; is `ggp play` on?");
  }
  if (!response.ok) throw new Error(answer.error);
  return answer;
}

/** Return a chosen file, or any other `File`, as the server wants it. */
export function upload(file) {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve({ name: file.name, content: reader.result.split(",")[1] ?? "" });
    reader.onerror = () => reject(new Error(`${file.name} cannot be read.`));
    reader.readAsDataURL(file);
  });
}

export const enterMatch = ({ id }) => location.assign(`/matches/${id}`);
export const gamePath = (name) => `games/${encodeURIComponent(name)}`;
