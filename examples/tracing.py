"""Adds middleware to every role: here AgentScope's tracing, with each span's name printed."""

from pathlib import Path

from agentscope.middleware import TracingMiddleware
from opentelemetry import trace
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import ConsoleSpanExporter, SimpleSpanProcessor

from copydesk import run_blog_team

provider = TracerProvider()
provider.add_span_processor(SimpleSpanProcessor(ConsoleSpanExporter(formatter=lambda span: f"{span.name}\n")))
trace.set_tracer_provider(provider)

sources = Path(__file__).with_name("sources")
state = run_blog_team("How a write-ahead log works", sources, length=300, middlewares=[TracingMiddleware()])
print(state.status, Path(state.run_dir, "final.md"))
