"""Just enough of an editor to talk to yaml-language-server."""

import json
import subprocess


class Editor:
    def __init__(self, folder, settings):
        self.folder, self.settings = folder, settings
        program = [folder / "node_modules" / ".bin" / "yaml-language-server", "--stdio"]
        self.settings["schemaStore"] = {"enable": False}  # It would fetch a catalogue.
        self.server = subprocess.Popen(program, stdin=subprocess.PIPE, stdout=subprocess.PIPE)

    def __enter__(self):
        folders = [{"uri": self.folder.as_uri(), "name": "project"}]
        self.ask("initialize", capabilities={}, rootUri=folders[0]["uri"], workspaceFolders=folders)
        self.send(method="initialized", params={})
        self.receive(lambda message: message.get("method") == "workspace/configuration")
        return self

    def __exit__(self, *_):
        self.server.kill()
        self.server.communicate()

    def send(self, **message):
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        self.server.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self.server.stdin.flush()

    def receive(self, wanted):
        while True:
            length = int(self.server.stdout.readline().split()[1])
            message = json.loads(self.server.stdout.read(length + 2))
            if message.get("method") == "workspace/configuration":
                sections = (item["section"] for item in message["params"]["items"])
                answers = [self.settings if name == "yaml" else {} for name in sections]
                self.send(id=message["id"], result=answers)
            if wanted(message):
                return message

    def ask(self, method, **params):
        self.send(id=method, method=method, params=params)
        return self.receive(lambda message: message.get("id") == method)["result"]

    def marks(self, name, text):
        """Opens a file, and gives the messages on it."""
        uri = (self.folder / name).as_uri()
        document = {"uri": uri, "languageId": "yaml", "version": 1, "text": text}
        self.send(method="textDocument/didOpen", params={"textDocument": document})
        found = self.receive(lambda message: message.get("params", {}).get("uri") == uri)
        return [each["message"] for each in found["params"]["diagnostics"]]

    def completions(self, name, text):
        """Opens a file, and gives what is offered at its end."""
        self.marks(name, text)
        end = {"line": text.count("\n"), "character": len(text.rpartition("\n")[2])}
        document = {"uri": (self.folder / name).as_uri()}
        found = self.ask("textDocument/completion", textDocument=document, position=end)
        return [each["label"] for each in found["items"]]
