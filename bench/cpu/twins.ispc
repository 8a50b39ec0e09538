// Six of the jobs in ISPC, for one thread.

struct Body { float x, y, z, m; };

export void ispc_saxpy(uniform float a, uniform float x[], uniform float y[], uniform int64 n) {
    foreach (i = 0 ... (uniform int)n) y[i] += a * x[i];
}

export void ispc_stencil2(uniform int64 W, uniform int64 h, uniform float u[], uniform float v[]) {
    uniform int w = W;
    for (uniform int y = 1; y < h - 1; y++)
        foreach (i = y * w + 1 ... y * w + w - 1) v[i] = 0.25f * (u[i - 1] + u[i + 1] + u[i - w] + u[i + w]);
}

export void ispc_montecarlo(uniform int64 n, uniform float out[]) {
    foreach (i = 0 ... (uniform int)n) {
        unsigned int c0 = i, c1 = 0, c2 = 0, c3 = 0;
        uniform unsigned int k0 = 1, k1 = 2;
        for (uniform int r = 0; r < 10; r++) {
            unsigned int64 a = 0xD2511F53ull * (unsigned int64)c0, b = 0xCD9E8D57ull * (unsigned int64)c2;
            c0 = (unsigned int)(b >> 32) ^ c1 ^ k0; c1 = b; c2 = (unsigned int)(a >> 32) ^ c3 ^ k1; c3 = a;
            k0 += 0x9E3779B9; k1 += 0xBB67AE85;
        }
        float u = ((int)(c0 >> 8) + 1.0f) / 16777216.0f, v = (int)(c1 >> 8) / 16777216.0f;
        out[i] = max(100 * exp(0.03f + 0.2f * (sqrt(-2 * log(u)) * cos(6.2831853f * v))) - 100, 0.0f);
    }
}

export void ispc_exp_map(uniform int64 n, uniform float x[], uniform float y[]) {
    foreach (i = 0 ... (uniform int)n) y[i] = exp(x[i]);
}

export void ispc_nbody(uniform int64 n, uniform Body p[], uniform float out[]) {
    foreach (i = 0 ... (uniform int)n) {
        float x = p[i].x, y = p[i].y, z = p[i].z, ax = 0, ay = 0, az = 0;
        for (uniform int j = 0; j < n; j++) {
            float dx = p[j].x - x, dy = p[j].y - y, dz = p[j].z - z;
            float r = 1 / sqrt(dx * dx + dy * dy + dz * dz + 0.01f);
            float s = p[j].m * r * r * r;
            ax += dx * s; ay += dy * s; az += dz * s;
        }
        out[3 * i] = ax; out[3 * i + 1] = ay; out[3 * i + 2] = az;
    }
}

export void ispc_mandelbrot(uniform int64 W, uniform int64 h, uniform unsigned int out[]) {
    uniform int w = W;
    for (uniform int py = 0; py < h; py++)
        foreach (px = 0 ... w) {
            float cr = -2 + 3.0f * px / w, ci = -1 + 2.0f * py / h, x = 0, y = 0;
            int n = 0;
            for (; n < 256 && x * x + y * y <= 4; n++) { float t = x * x - y * y + cr; y = 2 * x * y + ci; x = t; }
            out[py * w + px] = n;
        }
}
