/* As libgomp has them, since oneDNN asks for these versions. */
OMP_1.0 { global: omp_*; local: *; };
GOMP_1.0 { global: GOMP_barrier; GOMP_critical_*; };
GOMP_4.0 { global: GOMP_parallel; };
