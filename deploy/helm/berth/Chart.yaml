apiVersion: v2
name: berth
description: A placement advisor, beside a second kube-scheduler or as stateless replicas
version: 0.3.0
