apiVersion: v2
name: tiptoe
description: A distributed web crawler's workers, sink and API, for a Redis that runs elsewhere
type: application
version: 0.1.0
