autocmd BufRead,BufNewFile *.rk setfiletype rk
