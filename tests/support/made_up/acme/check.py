from turnrec._render.check import RequestCheck


class AcmeCheck(RequestCheck):
    def request(self, request):
        for line in self.each("dialog", request["dialog"]):
            self.require(line["who"] != "system", "role")
            if "calls" in line:
                self.tool_name(line["calls"])
                self.call(line["ticket"])
            elif "gives" in line:
                self.result(line["ticket"])
        self.first_and_last([line["who"] for line in request["dialog"]])
