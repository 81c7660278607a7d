// The saved history holds a run's id beside its response, and nothing else of its usage.
const chat = JSON.parse(localStorage.getItem("chat")) ?? { session: crypto.randomUUID(), messages: [] };
const form = document.querySelector("form");

function show({ role, text, runId }, summary) {
  const message = document.createElement("article");
  message.className = role;
  message.appendChild(document.createElement("p")).textContent = text;
  if (runId) {
    // The footer belongs to the response: it is not a message of its own.
    const footer = message.appendChild(document.createElement("run-usage-footer"));
    footer.setAttribute("api", "/usage");
    footer.runId = runId;
    footer.summary = summary; // without one, the footer restores it by the id
  }
  document.querySelector("main").append(message);
  message.scrollIntoView();
}

function add(message, summary) {
  chat.messages.push(message);
  localStorage.setItem("chat", JSON.stringify(chat));
  show(message, summary);
}

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  const text = form.elements.text.value;
  form.reset();
  add({ role: "user", text });
  try {
    const response = await fetch("/messages", {
      method: "POST",
      body: JSON.stringify({ session: chat.session, text }),
    });
    const answer = await response.json();
    add({ role: "assistant", text: answer.text, runId: answer.summary.run_id }, answer.summary);
  } catch {
    show({ role: "assistant", text: "The server did not answer." });
  }
});

for (const message of chat.messages) show(message);
