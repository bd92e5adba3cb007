// The token is kept where only pages of this very address can read it.

export const token = {
  get: () => localStorage.getItem("pymcp-token"),
  set: (value) => localStorage.setItem("pymcp-token", value),
  forget: () => localStorage.removeItem("pymcp-token"),
};

export class Refusal extends Error {
  constructor(status, detail) {
    super(detail ?? `The service answered with status ${status}.`);
    this.status = status;
  }
}

const NO_ANSWER = "The service doesn't answer. Its jobs go on once it is back.";

async function request(path, method) {
  const headers = { Authorization: `Bearer ${token.get()}` };
  const answer = await fetch(`api/${path}`, { method, headers }).catch(() => {
    throw new Refusal(0, NO_ANSWER);
  });
  if (answer.ok) return answer;
  throw new Refusal(answer.status, (await answer.json().catch(() => ({}))).detail);
}

export const ask = async (path, method = "GET") => (await request(path, method)).json();

export async function save(path) {
  const answer = await request(path, "GET");
  const link = document.createElement("a");
  link.download = answer.headers.get("Content-Disposition").match(/filename="(.*)"/)[1];
  link.href = URL.createObjectURL(await answer.blob());
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

// Unlike fetch, this tells how much has been sent.
export function upload(path, body, onProgress) {
  return new Promise((resolve, reject) => {
    const sending = new XMLHttpRequest();
    sending.open("POST", `api/${path}`);
    sending.setRequestHeader("Authorization", `Bearer ${token.get()}`);
    sending.responseType = "json";
    sending.upload.onprogress = (event) => onProgress(event.loaded / event.total);
    sending.onerror = () => reject(new Refusal(0, NO_ANSWER));
    sending.onload = () => sending.status === 200
      ? resolve(sending.response)
      : reject(new Refusal(sending.status, sending.response?.detail));
    sending.send(body);
  });
}
